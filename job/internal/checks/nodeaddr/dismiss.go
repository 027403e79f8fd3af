package nodeaddr

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
)

const dismissPrefix = "nodemend.io/dismiss-"

// dismissal is a Node annotation that lets one key or static pod keep certain addresses. Each
// holder has its own, so no command undoes another, and the next move's address is not covered.
type dismissal struct {
	key       string
	addresses address.Set
}

// newDismissal takes the name of a key or a pod.
func newDismissal(kind, name string, addresses address.Set) dismissal {
	const room = 40 // of the 63 bytes that may follow the slash
	short := path.Base(name)
	short = short[:min(room, len(short))]
	return dismissal{key: dismissPrefix + short + "-" + check.Digest(kind+" "+name), addresses: addresses}
}

func (d dismissal) isOn(node *cluster.Node) bool {
	return address.FindIn(node.Annotations[d.key], d.addresses).SameAs(d.addresses)
}

func dismissHint(node *cluster.Node, dismissals ...dismissal) string {
	words := []string{text.Command("if the address is meant to stay, dismiss this with: kubectl annotate node %s --overwrite", node.Name)}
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
