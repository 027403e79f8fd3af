package nodemeta_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestAMachineThatRegistersAgainIsOneIncidentEvenWithoutKeys(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	s.DeleteNode("n1")
	s.Run().WantIncidents()
	s.Add(checktest.BareNode)
	s.Run().Want(report.StatusClean).WantIncidents("n1 rebuilt closed")
	s.Run().WantIncidents()

	s.DeleteNode("n1")
	s.Add(sameMachine)
	s.WantText(notRestored(s.Run().Want(report.StatusClean).WantIncidents("n2 rebuilt closed")), "registered as n1")
	s.Run().WantIncidents()

	labelAs(s, "acme-operator", "n2", `{"acme.example/ready": "true"}`)
	s.Run()
	s.Reregister(sameMachine)
	s.Run("--nodes=other").WantIncidents("n2 rebuilt open")
	s.WantText(notRestored(s.Run().WantIncidents("n2 rebuilt closed")), "label acme.example/ready")

	s.Reregister(sameMachine)
	s.Run("--nodes=other").WantIncidents("n2 rebuilt open")
	checktest.WantEqual(t, "exit of forget", s.Command("forget", "n2").Exit, job.ExitOK)
	s.Run().WantIncidents()
}

func TestAPersonsKeyThatWasLeftOffOutlastsAKilledRunAndKeepFor(t *testing.T) {
	t.Parallel()
	const installed = "katacontainers.io/kata-runtime"
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	s.Enable(report.CheckNodeMetadata)
	write(s, "kubectl-label", "label rack", "label "+installed)
	write(s, "acme-operator", "label acme.example/ready")
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)

	// The run ends as its patch lands, and its ledger is put back to how it was then.
	var atPatch []corev1.ConfigMap
	s.Before(http.MethodPatch, "/nodes/n1", func() error {
		atPatch = s.Shards()
		return nil
	})
	s.Run().Want(report.StatusAttention, checktest.LostFixed, leftOff)
	for _, shard := range atPatch {
		shard.ResourceVersion = ""
		_, err := s.Cluster.Admin.CoreV1().ConfigMaps(shard.Namespace).Update(s.Context(), &shard, metav1.UpdateOptions{})
		s.Must(err)
	}

	for range 3 {
		r := s.Run().Want(report.StatusAttention, leftOff).WantIncidents("n1 rebuilt open")
		checktest.WantEqual(t, "left keys", r.Incidents[0].LeftKeys, []string{"label acme.example/ready"})
		s.WantText(r.Findings[0].Hint, "kubectl label node n1 "+installed+"=x")
		s.Advance(40 * oneDay)
	}
	checktest.WantEqual(t, "exit for another key", s.Command("forget", "n1", "rack").Exit, job.ExitBadInput)
	write(s, "kubectl-label", "label "+installed)
	s.Run().Want(report.StatusClean).WantIncidents("n1 rebuilt closed")
}

func TestTheLastCopyOfAKeyGivesARuleForTheSuccessors(t *testing.T) {
	t.Parallel()
	instance := func(name string, serial int) lab.Node {
		registered := checktest.Labels{"pool": name[:1], "serial": fmt.Sprint(serial)}
		return lab.Node{Name: name, ProviderID: fmt.Sprint("aws:///i-", serial), Registered: lab.Registration{Labels: registered}}
	}
	s := checktest.New(t, instance("a1", 1), instance("a2", 2), instance("a3", 3), instance("b1", 4), instance("b2", 5))
	for _, name := range []string{"a1", "a2", "a3"} {
		s.EditNode(name, func(n *corev1.Node) {
			n.Labels["team"] = "yes"
			n.Annotations = checktest.Labels{"owner": "private-" + name}
		})
	}
	s.Run().Want(report.StatusClean)

	s.DeleteNode("a3")
	s.DeleteNode("b1")
	s.Reregister(instance("b2", 6))
	s.Run().WantIncidents()

	s.DeleteNode("a1")
	s.DeleteNode("a2")
	s.Add(instance("a4", 7))
	r := s.Run().Want(report.StatusClean).WantIncidents("a1 departed closed", "a2 departed closed")
	checktest.WantEqual(t, "the summary has an annotation's value", strings.Contains(r.Stdout, "private"), false)
	s.WantText(notRestored(r), "annotation owner")
	s.Run().WantIncidents()

	_, rule, _ := strings.Cut(r.Incidents[0].Notes[0], "successors: ")
	s.Run(s.Policy("\n"+rule)).Want(report.StatusRepaired, "a4 metadata-drift fixed")
	s.WantNode("a4", checktest.Labels{"pool": "a", "serial": "7", "team": "yes"})
}
