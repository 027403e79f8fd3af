// Package address remembers which addresses each node has had, and from that which
// addresses each container can have in its environment. It makes no request.
package address

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// Set holds addresses once each, in the order in which a node or a pod reports them.
type Set []netip.Addr

// Of returns the addresses that a kubelet may give the node's pods: its
// InternalIPs and, for a family without one, its ExternalIPs.
func Of(node *cluster.Node) Set {
	internal := Set(node.InternalIPs)
	all := slices.Clip(internal)
	for _, external := range node.ExternalIPs {
		if !internal.HasFamilyOf(external) {
			all = append(all, external)
		}
	}
	return all
}

// All returns the node's InternalIPs and ExternalIPs.
func All(node *cluster.Node) Set { return Set(node.InternalIPs).With(node.ExternalIPs) }

// Firsts returns the first address of each family, which are those that a kubelet gives a pod.
func (s Set) Firsts() Set {
	return s.Where(func(address netip.Addr) bool { return s.familyOf(address)[0] == address })
}

// Has reports whether the address is in the set.
func (s Set) Has(address netip.Addr) bool { return slices.Contains(s, address) }

// HasFamilyOf reports whether the set has an address of the same IP family.
func (s Set) HasFamilyOf(address netip.Addr) bool {
	return slices.ContainsFunc(s, func(other netip.Addr) bool { return other.Is4() == address.Is4() })
}

// Where returns the addresses for which keep is true.
func (s Set) Where(keep func(netip.Addr) bool) (kept Set) {
	for _, address := range s {
		if keep(address) {
			kept = append(kept, address)
		}
	}
	return kept
}

// Without returns the addresses that are not among the others.
func (s Set) Without(others Set) Set {
	return s.Where(func(address netip.Addr) bool { return !others.Has(address) })
}

// With returns the addresses of both sets.
func (s Set) With(others Set) Set { return append(slices.Clip(s), others.Without(s)...) }

// SameAs ignores the order.
func (s Set) SameAs(others Set) bool {
	return len(s.Without(others)) == 0 && len(others.Without(s)) == 0
}

func (s Set) familyOf(address netip.Addr) Set { return s.Where(Set{address}.HasFamilyOf) }

func (s Set) String() string { return s.Join(", ") }

// Join writes the addresses with the separator between them.
func (s Set) Join(separator string) string { return strings.Join(s.Texts(), separator) }

// Texts writes each address.
func (s Set) Texts() []string {
	texts := make([]string, len(s))
	for i, address := range s {
		texts[i] = address.String()
	}
	return texts
}
