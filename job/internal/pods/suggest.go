package pods

import (
	"cmp"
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

// Suggestions are lines of "workloads" that select the candidates and heal them.
type Suggestions struct {
	// Lines has narrow selectors first and none twice, since a policy with an entry that can never decide does not load.
	Lines []string
	// For lacks the workloads whose pods share no lasting label.
	For map[cluster.Ref]string
}

// match is a preset, or else a selector in a namespace.
type match struct{ preset, namespace, selector string }

// Suggest returns entries that can be pasted beside the loaded ones.
func (s *Selection) Suggest(candidates Candidates) Suggestions {
	names := newEntryNames(s.entries)
	narrowFirst := func(a, b cluster.Ref) int {
		return cmp.Or(cmp.Compare(len(candidates[b].labels), len(candidates[a].labels)), cmp.Compare(a.String(), b.String()))
	}
	var order []match
	sharing := map[match][]cluster.Ref{}
	for _, ref := range slices.SortedFunc(maps.Keys(candidates), narrowFirst) {
		shared := candidates[ref].labels
		if len(shared) == 0 {
			continue
		}
		m := match{namespace: ref.Namespace, selector: fitting(shared).String()}
		if preset, found := policy.PresetFor(shared); found && !names[preset] {
			m = match{preset: preset}
		}
		if sharing[m] == nil {
			order = append(order, m)
		}
		sharing[m] = append(sharing[m], ref)
	}
	for _, m := range order {
		names[m.preset] = true
	}

	suggested := Suggestions{For: map[cluster.Ref]string{}}
	for _, m := range order {
		fields := "preset: " + m.preset
		if m.preset == "" {
			// The quotes keep a name such as "no" or "1e3" text.
			fields = fmt.Sprintf("name: %q, namespace: %q, selector: %q", names.take(sharing[m][0]), m.namespace, m.selector)
		}
		// pod-ip has no proof against a container that it did not see before the move.
		if slices.ContainsFunc(sharing[m], func(ref cluster.Ref) bool { return candidates[ref].staleInEnvironment }) {
			fields += ", restart: " + string(policy.RestartOnMove)
		}
		line := "- {" + fields + "}"
		suggested.Lines = append(suggested.Lines, line)
		for _, ref := range sharing[m] {
			suggested.For[ref] = line
		}
	}
	return suggested
}

// maxSelectorBytes is as long as a policy lets a selector be.
const maxSelectorBytes = 1024

// namingLabels tell one workload from another best.
var namingLabels = glob.List{"*app", "*name", "*instance", "*component"}

// fitting returns as many of the labels as fit into a selector.
func fitting(all labels.Set) labels.Set {
	var naming, others []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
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
