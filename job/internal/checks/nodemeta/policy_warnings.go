package nodemeta

import (
	"fmt"

	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// unknownNodeWarnings names the nodes that rules name exactly but that do not exist, so
// that "clean" hides no typo. A glob may well match nothing, and a node that left is no typo.
func (c *metadataCheck) unknownNodeWarnings() []report.Notice {
	if c.policies == nil {
		return nil
	}
	var unknownNodes []string
	for _, p := range c.policies.Policies {
		for _, rule := range p.Rules {
			for _, pattern := range rule.Nodes {
				if name := string(pattern); pattern.IsLiteral() && c.isUnknownNode(name) {
					unknownNodes = append(unknownNodes, fmt.Sprintf("%s (rule %s)", name, rule.Name))
				}
			}
		}
	}
	if len(unknownNodes) == 0 {
		return nil
	}
	const shown = 5
	return []report.Notice{{Code: report.NoticeNoMatch,
		Message: "POLICY: no node is named " + text.Some(unknownNodes, shown) + "; correct the rule, unless the node is yet to join"}}
}

func (c *metadataCheck) isUnknownNode(name string) bool {
	return c.nodes.Find(name) == nil && c.scope.IncludesName(name) && !c.memory.IsOnRecord(name)
}
