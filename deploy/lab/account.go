package lab

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The ClusterRoleBindings of the shipped manifests, for [Cluster.Revoke].
const (
	BindingPodIP  Binding = "nodemend-pod-ip"
	BindingEvents Binding = "nodemend-events"
)

// Binding is the name of a ClusterRoleBinding.
type Binding string

const markerGroup = "lab.nodemend.io"

func (c *Cluster) installAccount(ctx context.Context) error {
	for _, name := range []string{"namespace.yaml", "rbac.yaml"} {
		manifests, err := os.ReadFile(filepath.Join(c.root, "deploy/kustomize/base", name))
		if err != nil {
			return err
		}
		if _, err := c.apply(ctx, string(manifests)); err != nil {
			return err
		}
	}
	const lifetime = 30 * 24 * time.Hour
	token, err := c.Admin.CoreV1().ServiceAccounts(Namespace).CreateToken(ctx, serviceAccount, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	c.AccountConfig = rest.CopyConfig(c.AdminConfig)
	c.AccountConfig.BearerToken = token.Status.Token
	if c.Kubeconfig, err = c.WriteKubeconfig("nodemend", c.AccountConfig); err != nil {
		return err
	}
	if err := c.waitForClusterRoles(ctx); err != nil {
		return err
	}
	return c.waitForAccess(ctx, true, authorizationv1.ResourceAttributes{
		Verb: "create", Group: "coordination.k8s.io", Resource: "leases", Namespace: Namespace,
	})
}

// WriteKubeconfig saves the host, CA and token of config in Dir, and returns the
// file's path. Its one context is called "lab".
func (c *Cluster) WriteKubeconfig(name string, config *rest.Config) (string, error) {
	const lab = "lab"
	path := c.path(name + ".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{lab: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{lab: {Cluster: lab, AuthInfo: name}},
		CurrentContext: lab,
	}, path)
}

// Rule allows verbs on one resource, for [Cluster.Grant]. The core group is "".
func Rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// Grant gives nodemend's account more rights, cluster-wide, until the next Reset.
// It returns once the server enforces them.
func (c *Cluster) Grant(ctx context.Context, rules ...rbacv1.PolicyRule) error {
	takeBack, err := c.grant(ctx, rules)
	if err != nil {
		return err
	}
	c.onReset(takeBack)
	return nil
}

// Revoke takes a shipped role from nodemend's account until the next Reset.
// It returns once the server enforces that.
func (c *Cluster) Revoke(ctx context.Context, name Binding) error {
	bindings := c.Admin.RbacV1().ClusterRoleBindings()
	binding, err := bindings.Get(ctx, string(name), metav1.GetOptions{})
	if err != nil {
		return err
	}
	if err := bindings.Delete(ctx, binding.Name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	c.onReset(func(ctx context.Context) error {
		binding.ObjectMeta = metav1.ObjectMeta{Name: binding.Name}
		if _, err := bindings.Create(ctx, binding, metav1.CreateOptions{}); err != nil {
			return err
		}
		return c.waitForClusterRoles(ctx)
	})
	return c.waitForClusterRoles(ctx)
}

// RevokePods takes the right to read pods out of every shipped role until the next Reset.
// It returns once the server enforces that.
func (c *Cluster) RevokePods(ctx context.Context) error {
	for _, name := range []string{"nodemend-pod-ip", "nodemend-node-metadata"} {
		role, err := c.Admin.RbacV1().ClusterRoles().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var kept []rbacv1.PolicyRule
		for _, rule := range role.DeepCopy().Rules {
			rule.Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return resource == "pods" })
			if len(rule.Resources) > 0 {
				kept = append(kept, rule)
			}
		}
		if err := c.setRules(ctx, name, kept); err != nil {
			return err
		}
		c.onReset(func(ctx context.Context) error { return c.setRules(ctx, name, role.Rules) })
	}
	return nil
}

func (c *Cluster) setRules(ctx context.Context, clusterRole string, rules []rbacv1.PolicyRule) error {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: clusterRole}, Rules: rules}
	if _, err := c.Admin.RbacV1().ClusterRoles().Update(ctx, role, metav1.UpdateOptions{}); err != nil {
		return err
	}
	return c.waitForClusterRoles(ctx)
}

// grant adds a right to a made-up resource to the rules. That one right shows when
// the role has reached the authorizer or left it, whatever other roles allow.
func (c *Cluster) grant(ctx context.Context, rules []rbacv1.PolicyRule) (undo, error) {
	name := "lab-grant-" + strings.ToLower(rand.Text())
	marker := authorizationv1.ResourceAttributes{Verb: "get", Group: markerGroup, Resource: name}
	roles, bindings := c.Admin.RbacV1().ClusterRoles(), c.Admin.RbacV1().ClusterRoleBindings()
	_, err := roles.Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Rules:      append(slices.Clone(rules), Rule(marker.Group, marker.Resource, marker.Verb)),
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	_, err = bindings.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: serviceAccount}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	takeBack := func(ctx context.Context) error {
		if err := bindings.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
			return err
		}
		// A binding that the authorizer still holds without its role would add noise to refusals.
		if err := c.waitForAccess(ctx, false, marker); err != nil {
			return err
		}
		return roles.Delete(ctx, name, metav1.DeleteOptions{})
	}
	return takeBack, c.waitForAccess(ctx, true, marker)
}

// waitForClusterRoles returns once the authorizer has seen every change to cluster
// roles and their bindings. It sees them in order, so a fresh grant is the proof.
func (c *Cluster) waitForClusterRoles(ctx context.Context) error {
	takeBack, err := c.grant(ctx, nil)
	if err != nil {
		return err
	}
	return takeBack(ctx)
}

func (c *Cluster) waitForAccess(ctx context.Context, allowed bool, access authorizationv1.ResourceAttributes) error {
	return WaitFor(ctx, "a change of access to "+access.Resource, func(ctx context.Context) (bool, error) {
		review, err := c.Admin.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: Account, ResourceAttributes: &access},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed == allowed, err
	})
}
