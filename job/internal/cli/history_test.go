package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// events returns what history -o json lists, one line for each event.
func events(s *checktest.Scene, args ...string) (lines []string) {
	s.Helper()
	out := s.Command(append([]string{"history", "-o", "json"}, args...)...)
	var printed struct {
		Kind   string
		Events []history.Entry
	}
	s.Must(json.Unmarshal([]byte(out.Stdout), &printed))
	checktest.WantEqual(s, "kind", printed.Kind, "nodemend.history")
	checktest.WantEqual(s, "writes", out.Requests.Writes(), nil)
	for _, e := range printed.Events {
		line := fmt.Sprint(e.Node, " ", e.Kind, " ", e.Key.ID(), " ", ptr.Deref(e.From, ""), " ", ptr.Deref(e.To, ""), " ", e.By, " ", e.Detail)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestHistoryHasAMoveOnceWhicheverChecksAreOn(t *testing.T) {
	t.Parallel()
	for _, name := range []report.CheckName{report.CheckPodIP, report.CheckNodeMetadata, report.CheckNodeAddress} {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			s := checktest.NewWithRecordedNode(t, checktest.NodeAt("n1", "10.0.0.1"))
			s.Enable(name)
			s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2"))
			s.Run("--dry-run")
			s.Run()
			s.WantOnlyLeaseWrites(s.Run().Requests)
			checktest.WantEqual(t, "events", events(s), []string{"n1 first-seen", "n1 move 10.0.0.1 10.0.0.2"})
			s.WantText(s.Command("history", "n1").Stdout, "TIME", "10.0.0.1 -> 10.0.0.2")
		})
	}
}

func TestHistoryHasOnlyTheEvictionsThatWereAccepted(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Intercept(checktest.On(http.MethodPost, "/eviction", lab.Refuse(http.StatusForbidden)))
	s.Run()
	checktest.WantEqual(t, "after a refusal", events(s), []string{"n1 first-seen"})
	s.Intercept(nil)
	code := s.Run().Findings[0].Code
	checktest.WantEqual(t, "events", events(s), []string{"n1 first-seen", fmt.Sprintf("n1 eviction nodemend Pod default/p of DaemonSet p (%s)", code)})
}

func TestHistoryHasChangesWithTheirWritersAndRebuilds(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.With(checktest.BareNode, func(n *lab.Node) { n.Labels = checktest.Labels{"rack": "r1", "old": "x"} }))
	s.Must(s.Cluster.EditNodeAs(s.Context(), "kubectl-label", "n1", func(n *corev1.Node) { n.Labels = checktest.Labels{"rack": "r2"} }))
	s.Run()
	checktest.WantEqual(t, "events", events(s), []string{"n1 first-seen", "n1 change old x", "n1 change rack r1 r2 kubectl-label"})

	s.Advance(2 * time.Hour)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.DeleteNode("n1")
	s.Run()
	got := events(s, "n1", "--since", "1h")
	if len(got) != 3 || !strings.HasPrefix(got[0], "n1 rebuild") || got[1] != "n1 change rack r2" || !strings.HasPrefix(got[2], "n1 change rack r2 nodemend") {
		t.Errorf("the events of a rebuild: %q", got)
	}
}

func TestHistorySaysWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("worker-1", "10.0.0.1"))
	out := s.Command("history", "worker-1")
	s.WantText(out.Stdout+out.Stderr, "No events are on record", "worker-1 has no history", "--namespace")
	checktest.WantEqual(t, "exit", out.Exit, job.ExitOK)
	s.Run()
	s.Advance(2 * time.Hour)
	s.WantText(s.Command("history", "--since", "1h").Stdout, "No events are on record since")
	for want, args := range map[string][]string{
		`did you mean "worker-1"`: {"history", "wroker-1"},
		"in the future":           {"history", "--since", "2999-01-01"},
		"such as 2h or 7d":        {"history", "--since", "yesterday"},
		"history [NODE]":          {"history", "a", "b"},
	} {
		out := s.Command(args...)
		s.WantText(out.Stderr, want)
		checktest.WantEqual(t, fmt.Sprint("exit of ", args), out.Exit, job.ExitBadInput)
	}

	remembersNotes := s.WriteFile("notes.yaml", checktest.PolicyText("main", "[]")+"\nremember: {annotations: [\"acme.example/*\"]}\n")
	s.EditNode("worker-1", func(n *corev1.Node) {
		n.Annotations = checktest.Labels{}
		for i := range 40 {
			n.Annotations[fmt.Sprint("acme.example/note-", i)] = "\x1b[2J\u009b\x7f\n" + strings.Repeat("x", 600)
		}
	})
	s.Run("--policy", remembersNotes).WantExit(job.ExitOK)
	s.Must(s.HoldLease(0))
	text, asJSON := s.Command("history").Stdout, s.Command("history", "-o", "json").Stdout
	s.WantText(text, "The history of worker-1 was cut", `\x1b[2J`)
	s.WantText(asJSON, `"reason":"cut"`, `"toCut":true`, `\u009b`)
	if strings.ContainsFunc(text+asJSON, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("a control character is printed: %q", text+asJSON)
	}
}

func TestRestoreAtUndoesAMistakeAndRemovesNothing(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) {
		n.Internal = []string{"10.0.0.1"}
		n.Labels = checktest.Labels{"rack": "r1", "tier": "gold"}
	}))
	s.Advance(3 * time.Hour)
	mistake := checktest.Labels{"tier": "tin", "added": "later"}
	s.EditNode("n1", func(n *corev1.Node) {
		n.Labels = mistake
		n.Spec.Taints = nil
	})
	s.Run().Want(report.StatusClean)

	for at, want := range map[string]string{"4h": "the earliest time that works is", "2999-01-01": "in the future"} {
		out := s.Command("restore", "n1", "--at", at)
		s.WantText(out.Stdout+out.Stderr, want)
		checktest.WantEqual(t, "exit at "+at, out.Exit, job.ExitBadInput)
	}
	preview := s.Command("restore", "n1", "--at", "2h", "--dry-run")
	s.WantText(preview.Stdout, "rack", "gold")
	checktest.WantEqual(t, "writes", preview.Requests.Writes(), nil)
	s.WantNode("n1", mistake)

	checktest.WantEqual(t, "exit", s.Command("restore", "n1", "--at", "2h").Exit, job.ExitOK)
	undone := checktest.Labels{"rack": "r1", "tier": "gold", "added": "later"}
	s.WantNode("n1", undone, checktest.EdgeTaint)
	s.Run().Want(report.StatusClean)
	s.WantText(strings.Join(events(s), "\n"), "n1 change tier gold tin kubectl-edit", "n1 change tier tin gold nodemend")

	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", undone, checktest.EdgeTaint)
}
