package nodeaddr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// passingLabels differ between a workload's pods, or change when it is upgraded.
var passingLabels = glob.List{
	"*hash", "*checksum*", "*revision", "*generation", "*version", "chart", "helm.sh/chart", "*controller-uid",
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "topology.kubernetes.io/*",
}

// entry is a line of "workloads" that selects the pods and heals them.
func (w *workload) entry(names entryNames) string {
	fields := entryFields(names.take(w.ref), w.ref.Namespace, w.labels.String())
	return entryLine(fields, slices.ContainsFunc(w.pods, func(s *stalePod) bool { return len(s.inStatus) == 0 }))
}

// entryFields has quotes, which keep a name such as "no" or "1e3" text.
func entryFields(name, namespace, selector string) string {
	return fmt.Sprintf("name: %q, namespace: %q, selector: %q", name, namespace, selector)
}

func entryLine(fields string, staleInEnvironment bool) string {
	// pod-ip has no proof against a container that it did not see before the move.
	if staleInEnvironment {
		fields += ", restart: " + string(policy.RestartOnMove)
	}
	return "- {" + fields + "}"
}

// maxSelectorBytes is as long as a policy lets a selector be.
const maxSelectorBytes = 1024

// namingLabels tell one workload from another best.
var namingLabels = glob.List{"*app", "*name", "*instance", "*component"}

// selectorLabels returns as many of a pod's lasting labels as fit into a selector.
func selectorLabels(all map[string]string) labels.Set {
	var naming, others []string
	for _, key := range slices.Sorted(maps.Keys(lasting(all))) {
		if namingLabels.Match(key) {
			naming = append(naming, key)
		} else {
			others = append(others, key)
		}
	}
	kept := labels.Set{}
	room := maxSelectorBytes
	for _, key := range slices.Concat(naming, others) {
		size := len(key) + len(all[key]) + len("=,")
		if size <= room {
			kept[key] = all[key]
			room -= size
		}
	}
	return kept
}

// lasting returns a copy without the passing labels.
func lasting(all map[string]string) labels.Set {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key, _ string) bool { return passingLabels.Match(key) })
	return kept
}

// entryNames are the names in use, so that all the lines of one run can be pasted into the policy.
type entryNames map[string]bool

func newEntryNames(entries []*policy.Workload) entryNames {
	names := entryNames{}
	for _, entry := range entries {
		names[entry.Name] = true
	}
	return names
}

func (n entryNames) take(ref cluster.Ref) string {
	name := strings.ReplaceAll(ref.Name, ".", "-")
	if n[name] {
		name = ref.Namespace + "-" + name
	}
	if n[name] || len(validation.IsDNS1123Label(name)) > 0 {
		name = "workload-" + check.Digest(ref.String())
	}
	n[name] = true
	return name
}
