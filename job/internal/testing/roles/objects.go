package roles

import rbacv1 "k8s.io/api/rbac/v1"

// object has the fields of a ServiceAccount, a role and a binding, in the order in which people write them.
type object struct {
	// Directive is "delete" in a patch that removes the object.
	Directive  string      `yaml:"$patch,omitempty"`
	APIVersion string      `yaml:"apiVersion"`
	Kind       string      `yaml:"kind"`
	Metadata   reference   `yaml:"metadata"`
	Rules      []rule      `yaml:"rules,omitempty"`
	RoleRef    reference   `yaml:"roleRef,omitempty"`
	Subjects   []reference `yaml:"subjects,omitempty"`
}

type reference struct {
	APIGroup  string `yaml:"apiGroup,omitempty"`
	Kind      string `yaml:"kind,omitempty"`
	Name      string `yaml:"name,omitempty"`
	Namespace string `yaml:"namespace,omitempty"`
	// LabelSelector narrows the target of a patch.
	LabelSelector string            `yaml:"labelSelector,omitempty"`
	Labels        map[string]string `yaml:"labels,omitempty"`
	Annotations   map[string]string `yaml:"annotations,omitempty"`
}

var serviceAccount = object{
	APIVersion: "v1",
	Kind:       rbacv1.ServiceAccountKind,
	Metadata:   reference{Name: account, Namespace: account},
}

func clusterRole(name string, rules []rule) object {
	return object{
		APIVersion: rbacv1.SchemeGroupVersion.String(),
		Kind:       "ClusterRole",
		Metadata:   reference{Name: rolePrefix + name},
		Rules:      rules,
	}
}

func namespacedRole(rules []rule) object {
	return object{
		APIVersion: rbacv1.SchemeGroupVersion.String(),
		Kind:       "Role",
		Metadata:   serviceAccount.Metadata,
		Rules:      rules,
	}
}

// binding gives the role to nodemend's account.
func binding(role object) object {
	return object{
		APIVersion: role.APIVersion,
		Kind:       role.Kind + "Binding",
		Metadata:   role.Metadata,
		RoleRef:    reference{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: role.Metadata.Name},
		Subjects:   []reference{{Kind: serviceAccount.Kind, Name: account, Namespace: account}},
	}
}

func withBinding(role object) []any { return []any{role, binding(role)} }
