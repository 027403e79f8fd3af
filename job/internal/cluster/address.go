package cluster

import (
	"net/netip"
	"slices"

	netutils "k8s.io/utils/net"
)

// appendIP adds an address if it is valid and new. It parses as Kubernetes does,
// which allows leading zeros, and gives each address one form so that they compare.
func appendIP(addresses []netip.Addr, text string) []netip.Addr {
	address, valid := netip.AddrFromSlice(netutils.ParseIPSloppy(text))
	address = address.Unmap()
	if !valid || address.IsUnspecified() || slices.Contains(addresses, address) {
		return addresses
	}
	return append(addresses, address)
}
