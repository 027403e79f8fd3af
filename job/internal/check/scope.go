package check

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// InScope reports whether NODES and NODE_SELECTOR let this run fix the node and its pods.
func (w *World) InScope(node *cluster.Node) bool {
	return (len(w.Settings.Nodes) == 0 || glob.List(w.Settings.Nodes).Match(node.Name)) &&
		(!w.Settings.NodeSelector.IsSet() || w.Settings.NodeSelector.Matches(node.Labels))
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
