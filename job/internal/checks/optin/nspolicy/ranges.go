package nspolicy

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// podRanges are the CIDRs of the cluster's pods, each once and sorted as text.
type podRanges struct{ v4, v6 []string }

func (r podRanges) none() bool { return len(r.v4)+len(r.v6) == 0 }

// reachableBy reports whether the peer's block takes in some range that none of its exceptions covers.
func (r podRanges) reachableBy(peer networkingv1.NetworkPolicyPeer) bool {
	block, _ := netip.ParsePrefix(peer.IPBlock.CIDR) // the server has validated it
	return slices.ContainsFunc(slices.Concat(r.v4, r.v6), func(text string) bool {
		pods := netip.MustParsePrefix(text)
		covers := func(text string) bool {
			exception, _ := netip.ParsePrefix(text)
			return exception.Bits() <= pods.Bits() && exception.Contains(pods.Addr())
		}
		return block.Overlaps(pods) && !slices.ContainsFunc(peer.IPBlock.Except, covers)
	})
}

// rangesOf leaves out what the server would reject as an exception to "everywhere".
func rangesOf(prefixes []netip.Prefix) (r podRanges) {
	for _, prefix := range prefixes {
		switch {
		case prefix.Bits() <= 0, prefix.Addr().Is4In6():
		case prefix.Addr().Is4():
			r.v4 = append(r.v4, prefix.Masked().String())
		default:
			r.v6 = append(r.v6, prefix.Masked().String())
		}
	}
	return podRanges{v4: asSet(r.v4), v6: asSet(r.v6)}
}

func nodePrefixes(nodes cluster.NodeList) (prefixes []netip.Prefix) {
	for _, node := range nodes {
		for _, text := range node.PodCIDRs {
			if prefix, err := netip.ParsePrefix(text); err == nil {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	return prefixes
}

func asSet[T ~string](items []T) []T { return slices.Compact(slices.Sorted(slices.Values(items))) }
