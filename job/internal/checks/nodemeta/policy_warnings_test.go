package nodemeta_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	providedIP  = "alpha.kubernetes.io/provided-node-ip"
	etcdAddress = "etcd.k3s.cattle.io/node-address"
)

var capturedAddresses = fmt.Sprintf(`{%q: "10.0.0.1", %q: "10.0.0.1", "rack": "r1"}`, providedIP, etcdAddress)

func metisWithAddresses(s *checktest.Scene) string {
	return "--policy=" + s.WriteFile("desired.json", `{"n1": {"annotations": `+capturedAddresses+`}}`)
}

func movedNode(t *testing.T) *checktest.Scene {
	t.Helper()
	s := checktest.New(t, lab.Node{Name: "n1"})
	s.EditNode("n1", func(n *corev1.Node) { n.Annotations = map[string]string{providedIP: "10.0.0.2"} })
	return s
}

func TestMetisLeavesAddressesAsTheyAre(t *testing.T) {
	t.Parallel()
	s := movedNode(t)
	r := s.Run(metisWithAddresses(s), "--checks=node-metadata").Want(report.StatusRepaired, checktest.DriftFixed)
	r.WantNotice(report.NoticeDoubtfulPolicy, providedIP, etcdAddress)
	checktest.WantEqual(t, "warnings", len(r.Warnings), 1)
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, map[string]string{providedIP: "10.0.0.2", "rack": "r1"})
}

func TestMetisGivesUpTheAddressesThatItHadClaimed(t *testing.T) {
	t.Parallel()
	s := withoutBrake(movedNode(t))
	// A policy of the same name writes and claims them.
	native := s.Run(s.NamedPolicy("metis", `[{name: n1, nodes: [n1], annotations: `+capturedAddresses+`}]`))
	native.Want(report.StatusRepaired, checktest.DriftFixed)

	captured := s.Run(metisWithAddresses(s)).Want(report.StatusClean)
	checktest.WantEqual(t, "digest", captured.PolicyDigest, native.PolicyDigest)

	s.Run(s.NamedPolicy("metis", "[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, map[string]string{providedIP: "10.0.0.1", etcdAddress: "10.0.0.1"})
}

func TestAKeepForOfMinutesIsWarnedOf(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1"})
	policy := s.Policy("[]\nremember: {keepFor: 3m}")
	for _, command := range []string{"validate", "plan"} {
		out := s.Command(command, policy)
		checktest.WantEqual(t, "exit code", out.Exit, 0)
		s.WantText(out.Stdout+out.Stderr, "keepFor", "only 3m", "90d")
	}
	s.Run(policy).Want(report.StatusClean).WantNotice(report.NoticeDoubtfulPolicy, "keepFor")
}
