package trace

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// named is how many of any list the text names.
const named = 3

var headings = []struct {
	fate Fate
	text string
}{
	{NeedsPerson, "Needs a person"},
	{Unknown, "Not known"},
	{Healed, "nodemend would heal"},
	{Follows, "Follows by itself"},
	{Harmless, "Needs nothing"},
}

var advice = map[report.Reason]string{
	reasonInSpec:        "a new pod would have the address too; change it where the pod is defined",
	reasonNotSelected:   "nodemend explain prints the entry of workloads that would select it",
	reasonOutOfScope:    "NODES or NODE_SELECTOR leaves its node out",
	reasonCheckOff:      "CHECKS leaves out pod-ip",
	reasonDryRun:        "DRY_RUN is on",
	reasonMissingPolicy: "a policy that is not loaded decides for it",
	reasonNoNode:        "its node is not registered, or could not be read",
	reasonNodeKey:       "the program that wrote the field may or may not write it again",
	reasonNotRunning:    "it has finished, or is being deleted",
	reasonOldTemplate:   "it is a copy of its owner's template",
	reasonNewOwner:      "its node has the address now",
}

// group is holders that share a fate and a reason, and that the text shows as one.
type group []Holder

// groupsOf joins a workload's pods. Of the holders that need nobody, it joins a whole kind, if they are many.
func groupsOf(holders []Holder, fate Fate) (groups []group) {
	type key struct {
		resource, namespace, name string
		reason                    report.Reason
	}
	var keys []key
	members := map[key]group{}
	for _, h := range holders {
		if h.Fate != fate {
			continue
		}
		k := key{resource: h.Resource, reason: h.Reason}
		if fate != Follows && fate != Harmless && h.Resource != "nodes" {
			k.namespace, k.name = h.Namespace, cmp.Or(h.Workload, h.Name)
		}
		if members[k] == nil {
			keys = append(keys, k)
		}
		members[k] = append(members[k], h)
	}
	for _, k := range keys {
		if g := members[k]; len(g) > named || g.isOneWorkload() {
			groups = append(groups, g)
		} else {
			groups = slices.AppendSeq(groups, slices.Chunk(g, 1))
		}
	}
	return groups
}

func (g group) isOneWorkload() bool {
	isOther := func(h Holder) bool { return h.Namespace != g[0].Namespace || h.Workload != g[0].Workload }
	return g[0].Workload != "" && !slices.ContainsFunc(g, isOther)
}

func (g group) title() string {
	var names, nodes []string
	for _, h := range g {
		names = append(names, path.Join(h.Namespace, h.Name))
		nodes = append(nodes, cmp.Or(h.Node, "no node"))
	}
	if !g.isOneWorkload() {
		return g[0].Resource + " " + text.Some(names, named)
	}
	slices.Sort(nodes)
	return fmt.Sprintf("%s in %s: %s on %s", g[0].Workload, g[0].Namespace, text.Count(len(g), "pod"), text.Some(slices.Compact(nodes), named))
}

func (g group) write(row func(...string)) {
	row(g.title())
	var places []string
	found := map[string]address.Set{}
	for _, h := range g {
		for _, field := range h.Fields {
			place := field.Place()
			if found[place] == nil {
				places = append(places, place)
			}
			found[place] = append(found[place], field.Addresses...)
		}
	}
	shown := len(places)
	if len(g) > 1 {
		shown = min(shown, 2*named)
	}
	for _, place := range places[:shown] {
		slices.SortFunc(found[place], netip.Addr.Compare)
		row("  "+text.Some(slices.Compact(found[place]).Texts(), named), place)
	}
	if shown < len(places) {
		row("  and " + text.Count(len(places)-shown, "more field"))
	}
	if reason := g[0].Reason; reason != "" {
		row(fmt.Sprintf("  %s: %s", reason, cmp.Or(advice[reason], "the runbook says what to do")))
	}
}
