package memory

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// noteAddresses adds those of the node's addresses that a kept annotation holds. The snapshot
// has its own note of them, since it outlasts the node's record of addresses, its name and its cluster.
func (s *Snapshot) noteAddresses(sets ...address.Set) {
	for key, value := range s.Kept {
		if key.Field != report.FieldAnnotation || len(value) > maxSpareBytes { // a longer value is never stored
			continue
		}
		for _, set := range sets {
			if len(set) > 0 {
				s.Addresses = s.Addresses.With(address.FindIn(value, set))
			}
		}
	}
}

// whyOutdated says which address a recorded annotation holds that the node lacks, or is empty.
func (s *Snapshot) whyOutdated(key nodekey.Key, value string, node *cluster.Node) string {
	if key.Field != report.FieldAnnotation || len(s.Addresses) == 0 {
		return ""
	}
	lost := address.FindIn(value, s.Addresses.Without(slices.Concat(node.InternalIPs, node.ExternalIPs)))
	if len(lost) == 0 {
		return ""
	}
	return "it holds " + lost.String() + ", which the node has lost"
}
