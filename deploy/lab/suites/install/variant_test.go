//go:build e2e

package install_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/nodemend/nodemend/deploy/lab"
)

const (
	deploy = "../../.."
	chart  = deploy + "/chart"
)

// variant is one way to install, in kustomize's terms and in the chart's.
type variant struct {
	name string
	// folder is a shipped kustomization. Without one, components are put on the base.
	folder     string
	components []string
	values     string
	level      string
}

const calicoGate = "settings.POD_GATE=installations.operator.tigera.io/default"

var (
	standard         = variant{name: "default", folder: deploy, level: "privileged"}
	readOnly         = overlay("read-only", "readOnly=true", "privileged")
	noHostNetwork    = overlay("no-host-network", "hostNetwork=false", "restricted")
	deletePods       = overlay("delete-pods", "settings.POD_ACTION=delete", "privileged")
	calico           = overlay("calico", calicoGate, "privileged")
	clusterDNS       = component("cluster-dns", "dnsPolicy=ClusterFirstWithHostNet")
	onlyPodIP        = component("only-pod-ip", "checks.node-metadata=false")
	onlyNodeMetadata = component("only-node-metadata", "checks.pod-ip=false")
	noNodeAddress    = component("no-node-address", "checks.node-address=false")
	nodeAddress      = variant{
		name:       "node-address",
		components: []string{"only-node-metadata", "node-address"},
		values:     "checks.pod-ip=false,checks.node-address=true",
		level:      "privileged",
	}
	namespacePolicy = component("namespace-policy", "checks.namespace-policy=true")
	tenantNetwork   = component("tenant-network", "checks.tenant-network=true")
	netbirdRoutes   = component("netbird-routes", "checks.netbird-routes=true")
	combined        = variant{
		name:       "combined",
		components: []string{"read-only", "namespace-policy", "no-node-address", "tenant-network", "only-pod-ip", "netbird-routes", "calico", "delete-pods", "no-host-network"},
		values:     strings.Join([]string{onlyPodIP.values, noNodeAddress.values, namespacePolicy.values, tenantNetwork.values, netbirdRoutes.values, calicoGate, deletePods.values, noHostNetwork.values, readOnly.values}, ","),
		level:      "restricted",
	}
	variants = []variant{standard, readOnly, noHostNetwork, deletePods, calico, clusterDNS, onlyPodIP, onlyNodeMetadata, noNodeAddress, nodeAddress, namespacePolicy, tenantNetwork, netbirdRoutes, combined}
)

func overlay(name, values, level string) variant {
	return variant{name: name, folder: deploy + "/kustomize/overlays/" + name, values: values, level: level}
}

func component(name, values string) variant {
	return variant{name: name, components: []string{name}, values: values, level: "privileged"}
}

// manifests are YAML documents.
type manifests string

// rendered saves starting kustomize again for each test.
var rendered = map[string]manifests{}

func (v variant) kustomize(t *testing.T) manifests {
	t.Helper()
	if rendered[v.name] == "" {
		rendered[v.name] = manifests(output(t, "kustomize", "build", v.kustomization(t)))
	}
	return rendered[v.name]
}

func (v variant) kustomization(t *testing.T) string {
	t.Helper()
	if v.folder != "" {
		return v.folder
	}
	return kustomizationOn(t, "base", v.components)
}

// kustomizationOn writes a kustomization that puts components on a shipped folder, and returns its own folder.
func kustomizationOn(t *testing.T, shippedFolder string, components []string) string {
	t.Helper()
	folder := t.TempDir()
	shipped, err := filepath.Abs(deploy + "/kustomize")
	must(t, err)
	must(t, os.Symlink(shipped, filepath.Join(folder, "shipped")))
	text := "resources: [shipped/" + shippedFolder + "]\ncomponents:\n"
	for _, name := range components {
		text += "  - shipped/components/" + name + "\n"
	}
	must(t, os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte(text), 0o600))
	return folder
}

func (v variant) helm(t *testing.T) manifests {
	t.Helper()
	return manifests(output(t, "helm", "template", "nodemend", chart, "--namespace", lab.Namespace, "--set", v.values))
}

// objects returns the typed objects by "Kind/name".
func (m manifests) objects(t *testing.T) map[string]runtime.Object {
	t.Helper()
	objects := map[string]runtime.Object{}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(string(m)))
	for {
		var document json.RawMessage
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if len(document) == 0 || string(document) == "null" {
			continue
		}
		object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(document, nil, nil)
		must(t, err)
		objects[kind.Kind+"/"+object.(metav1.Object).GetName()] = object
	}
}

// install empties the lab, and leaves nodemend's account with the rights of these manifests alone.
func (m manifests) install(t *testing.T) {
	t.Helper()
	ctx := t.Context()
	must(t, cluster.Reset(ctx))
	bindings := cluster.Admin.RbacV1().ClusterRoleBindings()
	list, err := bindings.List(ctx, metav1.ListOptions{})
	must(t, err)
	for _, binding := range list.Items {
		if strings.HasPrefix(binding.Name, "nodemend-") {
			must(t, bindings.Delete(ctx, binding.Name, metav1.DeleteOptions{}))
		}
	}
	inNamespaces, err := cluster.Admin.RbacV1().RoleBindings("").List(ctx, metav1.ListOptions{})
	must(t, err)
	for _, binding := range inNamespaces.Items {
		if strings.HasPrefix(binding.Name, "nodemend-") && binding.Namespace != lab.Namespace {
			must(t, cluster.Admin.RbacV1().RoleBindings(binding.Namespace).Delete(ctx, binding.Name, metav1.DeleteOptions{}))
		}
	}
	must(t, cluster.Apply(ctx, string(m)))
	// Grant returns once the authorizer has seen every earlier change to cluster roles.
	must(t, cluster.Grant(ctx))
	createLease := permission{verb: "create", group: "coordination.k8s.io", resource: "leases"}
	createLease.await(t, m.permissions(t)[createLease])
}
