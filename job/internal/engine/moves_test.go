package engine_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestWhichChangesOfAddressAreIncidents(t *testing.T) {
	t.Parallel()
	reader := checktest.With(checktest.PodAt("p", "10.0.0.1"), func(p *lab.Pod) { p.DownwardEnv = checktest.Labels{"IP": "status.podIP"} })
	public := lab.Node{Name: "n2", Internal: []string{"10.0.0.2"}, External: []string{"203.0.113.1"}, Annotations: checktest.Labels{"example.org/public": "203.0.113.1"}}
	onPublic := checktest.With(reader, func(p *lab.Pod) { p.Name, p.Node, p.Owner, p.IPs = "q", "n2", lab.DaemonSet("q"), public.Internal })
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.1", "10.0.9.99"), public, checktest.NodeAt("n3", "10.0.0.3", "10.1.0.3"), reader, onPublic)
	s.Run().Want(report.StatusClean)
	for i := range 17 {
		s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.1", fmt.Sprint("10.0.9.", i)))
		checktest.WantEqual(t, "warnings", s.Run().Want(report.StatusClean).WantIncidents().Warnings, nil)
	}

	setExternal := func(external string) {
		s.Must(s.Cluster.EditNodeStatus(s.Context(), "n2", func(status *corev1.NodeStatus) {
			status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.0.2"}, {Type: corev1.NodeExternalIP, Address: external}}
		}))
	}
	const leftOver = "n2 address-left-over manual report-only"
	setExternal("203.0.113.2")
	s.Must(s.Cluster.SetAddresses(s.Context(), "n3", "10.0.0.4", "10.1.0.4"))
	r := s.Run().Want(report.StatusAttention, leftOver).WantIncidents("n2 moved open", "n3 moved closed")
	checktest.WantEqual(t, "lost by n2", r.Incidents[0].LostAddresses, []string{"203.0.113.1"})
	checktest.WantEqual(t, "lost by n3", r.Incidents[1].LostAddresses, []string{"10.0.0.3", "10.1.0.3"})

	setExternal("203.0.113.3")
	r = s.Run().Want(report.StatusAttention, leftOver).WantIncidents("n2 moved open")
	checktest.WantEqual(t, "lost after a second move", r.Incidents[0].LostAddresses, []string{"203.0.113.1", "203.0.113.2"})
	checktest.WantEqual(t, "addresses", r.Incidents[0].Addresses, []string{"10.0.0.2", "203.0.113.3"})
}

func TestDeparturesNewRangesAndReusedNames(t *testing.T) {
	t.Parallel()
	machine := func(name, id, address, podCIDR string) lab.Node {
		return lab.Node{Name: name, ProviderID: "cloud://" + id, SystemUUID: id, Internal: []string{address}, PodCIDRs: []string{podCIDR}}
	}
	controlPlane := checktest.NodeAt("cp", "10.0.0.1")
	controlPlane.Labels = checktest.Labels{"node-role.kubernetes.io/control-plane": ""}
	s := checktest.New(t, controlPlane, checktest.NodeAt("worker", "10.0.0.2"),
		machine("rebuilt", "a", "10.0.0.3", "10.244.3.0/24"), machine("reused", "b", "10.0.0.4", "10.244.4.0/24"))
	s.Flags = append(s.Flags, "--checks=pod-ip")
	s.Run().WantIncidents()

	s.DeleteNode("cp")
	s.DeleteNode("worker")
	s.Reregister(machine("rebuilt", "a", "10.0.0.3", "10.244.5.0/24"))
	s.Reregister(machine("reused", "c", "10.0.0.5", "10.244.6.0/24"))
	r := s.Run().Want(report.StatusClean).WantIncidents("cp departed closed", "rebuilt rebuilt closed")
	checktest.WantEqual(t, "lost", r.Incidents[0].LostAddresses, []string{"10.0.0.1"})
	s.WantText(fmt.Sprint(r.Incidents[1].Notes), "from 10.244.3.0/24 to 10.244.5.0/24", "reboot")
	s.WantOnlyLeaseWrites(s.Run().WantIncidents().Requests)
}
