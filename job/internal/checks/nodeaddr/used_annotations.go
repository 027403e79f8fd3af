package nodeaddr

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// keepAnnotations is shown each large node as it is listed. Any annotation
// may hold an old address, but the address is all that need be kept of it.
func (c *addressCheck) keepAnnotations(node *cluster.Node, kept map[string]string) {
	for name, value := range node.Annotations {
		if strings.HasPrefix(name, dismissPrefix) || slices.Contains(mustAgree, name) {
			kept[name] = value
		}
	}
	// The record has yet to learn of a move that this list is the first to show.
	record := c.Addresses.Record(node.Name)
	mayBeLost := record.Lost(node).With(record.Addresses.Without(address.Of(node)))
	for _, h := range keysHolding("annotation", node.Annotations, mayBeLost) {
		if c.oldAddressesIn[node.Name] == nil {
			c.oldAddressesIn[node.Name] = map[string]string{}
		}
		c.oldAddressesIn[node.Name][h.name] = h.addresses.String()
	}
}

// withOldAddresses returns the node with the addresses that were in the annotations which the list dropped.
func (c *addressCheck) withOldAddresses(node *cluster.Node) *cluster.Node {
	found := c.oldAddressesIn[node.Name]
	if len(found) == 0 {
		return node
	}
	whole := *node
	whole.Annotations = maps.Clone(node.Annotations)
	for name, addresses := range found {
		if !slices.Contains(mustAgree, name) {
			whole.Annotations[name] = addresses
		}
	}
	return &whole
}
