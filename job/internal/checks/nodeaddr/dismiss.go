package nodeaddr

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
)

const dismissPrefix = "nodemend.io/dismiss-"

// dismissal is a Node annotation that lets one holder keep certain addresses. Each
// holder has its own, so no command undoes another, and the next move's address is not covered.
type dismissal struct {
	key       string
	addresses address.Set
}

// newDismissal takes the name of a key, an object or a code.
func newDismissal(kind, name string, addresses address.Set) dismissal {
	const room = 40 // of the 63 bytes that may follow the slash
	short := path.Base(name)
	short = short[:min(room, len(short))]
	return dismissal{key: dismissPrefix + short + "-" + check.Digest(kind+" "+name), addresses: addresses}
}

func (d dismissal) isOn(node *cluster.Node) bool {
	value, found := node.Annotations[d.key]
	return found && len(address.FindWanted(value, d.addresses.Index())) == len(d.addresses)
}

// dismissals are those of findings that are not about one Node. Each counts on a node
// of its finding, or on any Node if one of those is gone.
type dismissals struct {
	nodes cluster.NodeList
	byKey map[string]cluster.NodeList
}

func dismissalsIn(nodes cluster.NodeList) dismissals {
	all := dismissals{nodes: nodes, byKey: map[string]cluster.NodeList{}}
	for _, node := range nodes {
		for key := range node.Annotations {
			if strings.HasPrefix(key, dismissPrefix) {
				all.byKey[key] = append(all.byKey[key], node)
			}
		}
	}
	return all
}

func (all dismissals) cover(d dismissal, concerned []string) bool {
	oneIsGone := slices.ContainsFunc(concerned, func(name string) bool { return all.nodes.Find(name) == nil })
	return slices.ContainsFunc(all.byKey[d.key], func(node *cluster.Node) bool {
		return (oneIsGone || slices.Contains(concerned, node.Name)) && d.isOn(node)
	})
}

func (all dismissals) hint(d dismissal, concerned []string) string {
	node := all.nodes.Find(concerned[0])
	if node == nil && len(all.nodes) == 0 {
		return "it can be dismissed once a Node has registered"
	}
	return dismissHint(cmp.Or(node, all.nodes[0]), d)
}

func dismissHint(node *cluster.Node, dismissals ...dismissal) string {
	words := []string{text.Command("if it is meant to stay so, dismiss this with: kubectl annotate node %s --overwrite", node.Name)}
	for _, d := range dismissals {
		words = append(words, text.ShellWord(d.key+"="+d.addresses.Join(",")))
	}
	return strings.Join(words, " ")
}

// dismissalsOn returns the node's as text, in order.
func dismissalsOn(node *cluster.Node) (all []string) {
	for key, value := range node.Annotations {
		if strings.HasPrefix(key, dismissPrefix) {
			all = append(all, key+"="+value)
		}
	}
	slices.Sort(all)
	return all
}
