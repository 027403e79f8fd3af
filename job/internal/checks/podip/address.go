package podip

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// addresses are in the order in which the node or pod reports them.
type addresses []netip.Addr

// usable returns the addresses that a kubelet may give the node's hostNetwork
// pods: its InternalIPs and, for a family without one, its ExternalIPs.
func usable(node *cluster.Node) addresses {
	internal := addresses(node.InternalIPs)
	all := slices.Clip(internal)
	for _, external := range node.ExternalIPs {
		if !internal.hasFamilyOf(external) {
			all = append(all, external)
		}
	}
	return all
}

func (a addresses) hasFamilyOf(address netip.Addr) bool {
	return slices.ContainsFunc(a, func(other netip.Addr) bool { return other.Is4() == address.Is4() })
}

// without returns the addresses that are not among the others.
func (a addresses) without(others addresses) (rest addresses) {
	for _, address := range a {
		if !slices.Contains(others, address) {
			rest = append(rest, address)
		}
	}
	return rest
}

func (a addresses) sameAs(others addresses) bool {
	return len(a.without(others)) == 0 && len(others.without(a)) == 0
}

func (a addresses) String() string {
	texts := make([]string, len(a))
	for i, address := range a {
		texts[i] = address.String()
	}
	return strings.Join(texts, ", ")
}
