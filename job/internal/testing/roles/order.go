package roles

import (
	"fmt"
	"strings"
)

// kustomize applies components in the order of their list, and a component can change only what
// those before it have left. So some orders would give another install, such as a read-only one
// that may write. Those must fail the build.
//
// kustomize has no conditions, but a patch does nothing unless its target matches. So the base has
// one object that is never installed, and each component sets a label on it. Before that, the
// component aims a patch that cannot succeed at the labels of what it must not follow.

const (
	readOnly         = "read-only"
	deletePods       = "delete-pods"
	onlyPodIP        = "only-pod-ip"
	onlyNodeMetadata = "only-node-metadata"
	noNodeAddress    = "no-node-address"
	nodeAddress      = "node-address"
	brakePods        = "brake-pods"
)

// listedComponents is that object. Its labels are the components that have been applied so far.
var listedComponents = object{
	APIVersion: "nodemend.io/v1",
	Kind:       "ListedComponents",
	Metadata: reference{
		Name:        account,
		Annotations: map[string]string{"config.kubernetes.io/local-config": "true"},
	},
}

// refusal fails the build of a component.
type refusal struct {
	// after is a label selector over the components that came before.
	after  string
	advice string
}

// refusals returns an entry for each component that has a refusal, or that one names.
func (all install) refusals() map[string][]refusal {
	refusals := map[string][]refusal{}
	mustPrecede := func(first, second string, onlyIf ...string) {
		if _, known := refusals[second]; !known {
			refusals[second] = nil
		}
		after := strings.Join(append(onlyIf, second), ",")
		refusals[first] = append(refusals[first], refusal{after, fmt.Sprintf("list %s before %s", first, second)})
	}
	conflict := func(one, other string) {
		advice := fmt.Sprintf("list only one of %s and %s", one, other)
		refusals[one] = append(refusals[one], refusal{other, advice})
		refusals[other] = append(refusals[other], refusal{one, advice})
	}

	// This comes first, or the advice for brake-pods would lead to the next conflict and back.
	conflict(onlyPodIP, brakePods)
	conflict(onlyPodIP, onlyNodeMetadata)
	conflict(nodeAddress, noNodeAddress)
	// only-pod-ip would turn node-address on again.
	mustPrecede(onlyPodIP, noNodeAddress)
	// Without the role of pod-ip, delete-pods grants nothing.
	mustPrecede(deletePods, readOnly, "!"+onlyNodeMetadata)
	refusals[brakePods] = append(refusals[brakePods], refusal{
		after:  "!" + onlyNodeMetadata,
		advice: fmt.Sprintf("list %s before %s, or leave %[2]s out, since no other install needs it", onlyNodeMetadata, brakePods),
	})

	for _, r := range all.checks {
		if !r.optIn {
			continue
		}
		if r.writes() {
			mustPrecede(r.name, readOnly)
		}
		// These two set CHECKS as a whole.
		mustPrecede(onlyPodIP, r.name)
		mustPrecede(onlyNodeMetadata, r.name)
		// no-node-address overwrites the second name in CHECKS, which only-node-metadata has left to the next check.
		if r.name != nodeAddress {
			mustPrecede(noNodeAddress, r.name, onlyNodeMetadata)
		}
	}
	return refusals
}

// orderComponent is what the component of that name includes before anything else.
func orderComponent(name string, refusals []refusal) component {
	c := newComponent()
	for _, r := range refusals {
		// kustomize quotes the path of a test that fails.
		fail := jsonPatch(listedComponents, operation{Op: "test", Path: "/nodemend components: " + r.advice, Value: "refused"})
		fail.Target.LabelSelector = r.after
		c.Patches = append(c.Patches, fail)
	}
	label := listedComponents
	label.Metadata.Labels = map[string]string{name: "listed"}
	c.Patches = append(c.Patches, mergePatch(label))
	return c
}
