package roles

import (
	"fmt"
)

const (
	components = "deploy/kustomize/components/"
	// checksVariable is the path of NODEMEND_CHECKS in a CronJob.
	checksVariable = "spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value"
)

// kustomizeFiles returns the YAML documents of each file.
func (all install) kustomizeFiles() map[string][]any {
	files := map[string][]any{}
	base := []any{serviceAccount}
	for _, r := range all.clusterRoles() {
		objects := withBinding(clusterRole(r.name, r.evicting()))
		if r.optIn {
			files[components+r.name+"/rbac.yaml"] = objects
			files[components+r.name+"/kustomization.yaml"] = []any{optInComponent(r)}
		} else {
			base = append(base, objects...)
		}
	}
	brakeRole := withBinding(clusterRole(brakePods, all.brakePods))
	base = append(base, brakeRole...)
	files[components+"brake-pods/roles/rbac.yaml"] = brakeRole
	files["deploy/kustomize/base/rbac.yaml"] = append(base, withBinding(namespacedRole(all.namespaced.evicting()))...)
	files[components+"calico/rbac.yaml"] = withBinding(clusterRole("pod-gate", all.podGate))
	files[components+"read-only/roles/kustomization.yaml"] = []any{all.readOnlyComponent()}
	files[components+"delete-pods/roles/kustomization.yaml"] = []any{all.deletePodsComponent()}
	files["deploy/kustomize/base/listed.yaml"] = []any{listedComponents}
	for name, refusals := range all.refusals() {
		files[components+name+"/order/kustomization.yaml"] = []any{orderComponent(name, refusals)}
	}
	return files
}

// optInComponent adds a check's role, and appends the check's name to NODEMEND_CHECKS.
// A replacement can only copy, so the name is cut from the role's.
func optInComponent(r role) component {
	const pastTheEnd = 99 // appends, so that several checks can be added
	c := newComponent()
	c.Resources = []string{"rbac.yaml"}
	c.Components = []string{"order"}
	c.Replacements = []replacement{{
		Source: source{Kind: "ClusterRole", Name: rolePrefix + r.name, Options: part{Delimiter: rolePrefix, Index: 1}},
		Targets: []target{{
			Select:     reference{Kind: "CronJob"},
			FieldPaths: []string{checksVariable},
			Options:    part{Delimiter: ",", Index: pastTheEnd},
		}},
	}}
	return c
}

// readOnlyComponent leaves each role what a dry run needs, and removes a role that has nothing left.
func (all install) readOnlyComponent() component {
	roles := []object{namespacedRole(all.namespaced.readOnly)}
	for _, r := range all.clusterRoles() {
		roles = append(roles, clusterRole(r.name, r.readOnly))
	}
	c := newComponent()
	for _, role := range roles {
		if len(role.Rules) == 0 {
			c.Patches = append(c.Patches, removal(role), removal(binding(role)))
		} else {
			c.Patches = append(c.Patches, jsonPatch(role, operation{Op: "replace", Path: "/rules", Value: role.Rules}))
		}
	}
	return c
}

// deletePodsComponent swaps the rules for evicting for those for deleting, and keeps any that a user appended.
// It tests each rule before it removes it, so the build fails if a user has moved that rule.
func (all install) deletePodsComponent() component {
	c := newComponent()
	for _, r := range all.checks {
		var operations []operation
		// Each removal moves the next rule to the same index.
		path := fmt.Sprint("/rules/", len(r.always))
		for _, old := range r.toEvict {
			operations = append(operations, operation{Op: "test", Path: path, Value: old}, operation{Op: "remove", Path: path})
		}
		for _, added := range r.toDelete {
			operations = append(operations, operation{Op: "add", Path: "/rules/-", Value: added})
		}
		if len(operations) > 0 {
			c.Patches = append(c.Patches, jsonPatch(clusterRole(r.name, nil), operations...))
		}
	}
	return c
}
