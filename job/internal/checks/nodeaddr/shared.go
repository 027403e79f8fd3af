package nodeaddr

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxSharedWarnings is how many addresses get a warning of their own.
const maxSharedWarnings = 10

// sharedAddresses warns of each InternalIP that several Nodes have, if one of them is in scope.
func sharedAddresses(nodes cluster.NodeList, inScope func(*cluster.Node) bool) (warnings []report.Notice) {
	first := make(map[netip.Addr]*cluster.Node, len(nodes))
	owners := map[netip.Addr][]*cluster.Node{}
	var shared []netip.Addr
	for _, node := range nodes {
		for _, ip := range node.InternalIPs {
			switch {
			case first[ip] == nil:
				first[ip] = node
			case owners[ip] == nil:
				owners[ip] = []*cluster.Node{first[ip], node}
				shared = append(shared, ip)
			default:
				owners[ip] = append(owners[ip], node)
			}
		}
	}
	shared = slices.DeleteFunc(shared, func(ip netip.Addr) bool { return !slices.ContainsFunc(owners[ip], inScope) })

	for i, ip := range shared {
		if i == maxSharedWarnings {
			message := fmt.Sprintf("in all, %d InternalIPs each belong to several Nodes", len(shared))
			return append(warnings, report.Notice{Code: report.NoticeAddressShared, Message: message})
		}
		var names []string
		for _, node := range owners[ip] {
			names = append(names, node.Name)
		}
		message := fmt.Sprintf("the Nodes %s have the same InternalIP, %s, so what is meant for one can reach another; "+
			"if one's machine is gone, delete that Node", text.Some(names, namesShown), ip)
		warnings = append(warnings, report.Notice{Code: report.NoticeAddressShared, Message: message})
	}
	return warnings
}
