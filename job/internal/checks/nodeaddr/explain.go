package nodeaddr

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Explain judges pods one at a time, and keeps none. It must be called once the nodes are
// listed and before the pass plans, since it reads the records as the check itself does.
func Explain(handle check.Handle) explain.Unselected {
	e := &explainer{handle: handle, last: map[string]record{}}
	records := ledger.Open[record](handle.Ledger, section)
	for _, name := range records.Names() {
		e.last[name], _ = records.Get(name)
	}
	return e
}

type explainer struct {
	handle check.Handle
	last   map[string]record
}

func (e *explainer) Lost(pod *cluster.Pod, node *cluster.Node) (inStatus, inEnvironment address.Set) {
	if len(address.Of(node)) == 0 {
		return nil, nil
	}
	move, _ := e.handle.Addresses.Move(node.Name)
	l := look{node: node, move: move, previous: e.handle.Addresses.Previous(node), last: e.last[node.Name]}
	l.next.Containers = map[string]address.Set{}
	if pod.HostNetwork {
		inStatus = address.Set(pod.IPs).Without(address.Of(node))
	}
	inEnvironment, _ = l.noteContainers(pod)
	return inStatus, inEnvironment
}

func (e *explainer) Finding(full *corev1.Pod, node *cluster.Node) report.Finding {
	pod := cluster.ProjectPod(full)
	stale := &stalePod{name: pod.Name, node: node}
	stale.inStatus, stale.inEnvironment = e.Lost(pod, node)
	w := workloads{}.of(pod, full.Labels)
	w.pods = []*stalePod{stale}
	return w.finding(newEntryNames(e.handle.Policy.Workloads()))
}

// Entries puts narrow selectors first and gives none twice, since a policy with an entry that can never decide does not load.
func (e *explainer) Entries(candidates []*explain.Candidate) (lines []string) {
	names := newEntryNames(e.handle.Policy.Workloads())
	type selector struct{ namespace, labels, preset string }
	var order []selector
	sharing := map[selector][]*explain.Candidate{}
	narrowFirst := func(a, b *explain.Candidate) int { return cmp.Compare(len(lasting(b.Labels)), len(lasting(a.Labels))) }
	for _, c := range slices.SortedStableFunc(slices.Values(candidates), narrowFirst) {
		shared := lasting(c.Labels)
		s := selector{namespace: c.Ref.Namespace, labels: shared.String()}
		if preset, found := policy.PresetFor(shared); found && !names[preset] {
			s = selector{preset: preset}
		}
		if len(shared) == 0 {
			continue
		}
		if sharing[s] == nil {
			order = append(order, s)
		}
		sharing[s] = append(sharing[s], c)
	}

	for _, s := range order {
		if s.preset != "" {
			names[s.preset] = true
		}
	}
	for _, s := range order {
		first := sharing[s][0]
		fields := "preset: " + s.preset
		if s.preset == "" {
			fields = entryFields(names.take(first.Ref), s.namespace, s.labels)
		}
		line := entryLine(fields, slices.ContainsFunc(sharing[s], func(c *explain.Candidate) bool { return c.StaleInEnvironment }))
		for _, c := range sharing[s] {
			c.Line = line
		}
		lines = append(lines, line)
	}
	return lines
}
