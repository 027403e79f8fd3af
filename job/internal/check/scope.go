package check

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// NodeFilter is NODES and NODE_SELECTOR. The zero value matches every node.
type NodeFilter struct {
	Names    glob.List
	Selector config.Selector
	// None leaves every node out, for a run that only records.
	None bool
}

func (f NodeFilter) matchesName(name string) bool {
	return !f.None && (len(f.Names) == 0 || f.Names.Match(name))
}

// Scope is the nodes of one pass, and which of them the run may fix.
type Scope struct {
	client *cluster.Client
	filter NodeFilter

	uses    []cluster.AnnotationUse
	listed  bool
	nodes   cluster.NodeList
	listErr error
	// admitted are the nodes that the selector matches by labels which they have lost.
	admitted map[types.UID]bool
}

// NewScope makes no request.
func NewScope(client *cluster.Client, filter NodeFilter) *Scope {
	return &Scope{client: client, filter: filter, admitted: map[types.UID]bool{}}
}

// Use says which annotations of a large node a check needs. A run's checks say so
// before the list. If a command does later, and the list has dropped any, it is made again.
func (s *Scope) Use(use cluster.AnnotationUse) {
	s.uses = append(s.uses, use)
	if slices.ContainsFunc(s.nodes, func(n *cluster.Node) bool { return n.Trimmed }) {
		s.listed = false
	}
}

// Nodes returns every node, in scope or not. The first call lists them, and later calls share that list.
func (s *Scope) Nodes(ctx context.Context) (cluster.NodeList, error) {
	if !s.listed {
		s.listed = true
		s.nodes, s.listErr = s.client.ListNodes(ctx, s.uses...)
	}
	return s.nodes, s.listErr
}

// Listed returns the nodes, or nil if no check has asked for them.
func (s *Scope) Listed() cluster.NodeList { return s.nodes }

// NodeCount is the size of the list, or 0 if no check has asked for it.
func (s *Scope) NodeCount() int { return len(s.nodes) }

// Includes reports whether the run may fix the node and what runs on it.
func (s *Scope) Includes(node *cluster.Node) bool {
	return s.filter.matchesName(node.Name) && (s.admitted[node.UID] || s.filter.Selector.Matches(node.Labels))
}

// Admit includes a rebuilt node if the selector matches it with the labels that it has lost.
// Only an Observe may call it. It asks for those labels only if they can matter.
func (s *Scope) Admit(node *cluster.Node, lost func() labels.Set) {
	if s.filter.matchesName(node.Name) && !s.Includes(node) {
		s.admitted[node.UID] = s.filter.Selector.Matches(labels.Merge(lost(), node.Labels))
	}
}

// IncludesName is [Scope.Includes] for a node that may be gone, and so has no labels to select.
func (s *Scope) IncludesName(name string) bool {
	node := s.nodes.Find(name)
	if node == nil {
		return s.filter.matchesName(name)
	}
	return s.Includes(node)
}

// IsPartial reports whether the run leaves some nodes out.
func (s *Scope) IsPartial() bool {
	return s.filter.None || len(s.filter.Names) > 0 || s.filter.Selector.IsSet()
}

// Covers reports whether a check that ran in this pass would have made the finding again if it still held.
func (s *Scope) Covers(finding report.Finding) bool {
	node := s.nodes.Find(finding.Node)
	return node == nil || s.Includes(node)
}

// Warnings name the parts of the filter that match no node, so that "clean" hides no typo.
func (s *Scope) Warnings() []report.Notice {
	if !s.listed || s.listErr != nil {
		return nil
	}
	var warnings []report.Notice
	for _, pattern := range s.filter.Names {
		if !slices.ContainsFunc(s.nodes, func(n *cluster.Node) bool { return pattern.Match(n.Name) }) {
			message := fmt.Sprintf("NODES: %q matches no node", pattern)
			warnings = append(warnings, report.Notice{Code: report.NoticeNoMatch, Message: message})
		}
	}
	if s.filter.Selector.IsSet() && !slices.ContainsFunc(s.nodes, s.Includes) {
		message := fmt.Sprintf("NODE_SELECTOR: %q leaves no node to fix", s.filter.Selector.String())
		warnings = append(warnings, report.Notice{Code: report.NoticeNoMatch, Message: message})
	}
	return warnings
}
