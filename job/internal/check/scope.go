package check

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// InScope reports whether NODES and NODE_SELECTOR let this run fix the node and its pods.
func (w *World) InScope(node *cluster.Node) bool {
	return (len(w.Settings.Nodes) == 0 || w.Settings.Nodes.Match(node.Name)) &&
		(!w.Settings.NodeSelector.IsSet() || w.Settings.NodeSelector.Matches(node.Labels))
}

// Scoped reports whether the run leaves some nodes out.
func (w *World) Scoped() bool { return len(w.Settings.Nodes) > 0 || w.Settings.NodeSelector.IsSet() }

// NameInScope is [World.InScope] for a node that may be gone, and so has no labels to select.
func (w *World) NameInScope(name string) bool {
	node := w.nodes.Find(name)
	if node == nil {
		return len(w.Settings.Nodes) == 0 || w.Settings.Nodes.Match(name)
	}
	return w.InScope(node)
}

// Covers reports whether a check that ran in this pass would have made the finding again if it still held.
func (w *World) Covers(finding report.Finding) bool {
	node := w.nodes.Find(finding.Node)
	return node == nil || w.InScope(node)
}

// ScopeWarnings names the parts of the scope that match no node, so that "clean" hides no typo.
func (w *World) ScopeWarnings() []report.Notice {
	if !w.listed || w.nodesErr != nil {
		return nil
	}
	var warnings []report.Notice
	for _, pattern := range w.Settings.Nodes {
		if !slices.ContainsFunc(w.nodes, func(n *cluster.Node) bool { return pattern.Match(n.Name) }) {
			warnings = append(warnings, report.Notice{Code: report.NoticeNoMatch, Message: fmt.Sprintf("NODES: %q matches no node", pattern)})
		}
	}
	if w.Settings.NodeSelector.IsSet() && !slices.ContainsFunc(w.nodes, w.InScope) {
		warnings = append(warnings, report.Notice{Code: report.NoticeNoMatch,
			Message: fmt.Sprintf("NODE_SELECTOR: %q leaves no node to fix", w.Settings.NodeSelector.String())})
	}
	return warnings
}
