package roles

import (
	"fmt"
	"strings"
)

// A component can change only what is in the build before it. For the components to work in any
// order, none of them adds a role. The base has them all, with the optional ones marked as
// localConfig, and a component that needs one takes that mark off.

const (
	base       = "deploy/kustomize/base/"
	components = "deploy/kustomize/components/"
	// checksVariable is the path of NODEMEND_CHECKS in a CronJob.
	checksVariable = "spec.jobTemplate.spec.template.spec.containers.[name=nodemend].env.[name=NODEMEND_CHECKS].value"
	// localConfig is the annotation by which kustomize leaves an object out of its output.
	localConfig = "config.kubernetes.io/local-config"
	// readOnlyLabel is on the ClusterRoles of a read-only install. It keeps delete-pods off them.
	readOnlyLabel = "nodemend.io/read-only"
)

// kustomizeFiles returns the YAML documents of each file.
func (all install) kustomizeFiles() map[string][]any {
	files := map[string][]any{}
	installed := []any{serviceAccount}
	optional := component{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization"}
	for _, r := range all.clusterRoles() {
		var documents []any
		for _, granted := range append([]object{clusterRole(r.name, r.evicting())}, r.rolesElsewhere()...) {
			if r.optional {
				granted.Metadata.Annotations = map[string]string{localConfig: "true"}
			}
			documents = append(documents, withBinding(granted)...)
		}
		if !r.optional {
			installed = append(installed, documents...)
			continue
		}
		files[base+"optional/"+r.name+".yaml"] = documents
		optional.Resources = append(optional.Resources, r.name+".yaml")
	}
	files[base+"rbac.yaml"] = append(installed, withBinding(namespacedRole(all.namespaced.evicting()))...)
	files[base+"optional/kustomization.yaml"] = []any{optional}

	for _, r := range all.checks {
		if r.optional {
			files[components+r.name+"/kustomization.yaml"] = []any{checkComponent(r)}
		}
	}
	files[components+"read-only/roles/kustomization.yaml"] = []any{all.readOnlyComponent()}
	files[components+"delete-pods/roles/kustomization.yaml"] = []any{all.deletePodsComponent()}
	return files
}

// checkComponent installs a check's role, and appends the check's name to NODEMEND_CHECKS.
// A replacement can only copy, so the name is cut from the role's.
func checkComponent(r role) component {
	const pastTheEnd = 99 // appends, so that several checks can be added
	unmark := operation{Op: "remove", Path: "/metadata/annotations/" + strings.ReplaceAll(localConfig, "/", "~1")}
	granted := clusterRole(r.name, nil)
	c := newComponent()
	c.Patches = []patch{jsonPatch(granted, unmark), jsonPatch(binding(granted), unmark)}
	for _, other := range r.rolesElsewhere() {
		c.Patches = append(c.Patches, jsonPatch(other, unmark), jsonPatch(binding(other), unmark))
	}
	c.Replacements = []replacement{{
		Source: source{Kind: granted.Kind, Name: granted.Metadata.Name, Options: part{Delimiter: rolePrefix, Index: 1}},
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
		reading := clusterRole(r.name, r.readOnly)
		reading.Metadata.Labels = map[string]string{readOnlyLabel: "true"}
		roles = append(roles, reading)
	}
	c := newComponent()
	for _, role := range roles {
		if len(role.Rules) == 0 {
			c.Patches = append(c.Patches, removal(role), removal(binding(role)))
		} else {
			c.Patches = append(c.Patches, mergePatch(role))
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
			swap := jsonPatch(clusterRole(r.name, nil), operations...)
			swap.Target.LabelSelector = "!" + readOnlyLabel
			c.Patches = append(c.Patches, swap)
		}
	}
	return c
}
