package engine_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestALongValueWithEscapesIsMendedOnlyInWhatIsReported(t *testing.T) {
	t.Parallel()
	const nodes, steering = 3, "\x1b\u009b\u202e"
	value := steering + strings.Repeat("x", 50<<10)
	s := checktest.New(t, checktest.BareNodes(nodes)...)
	in := listen(s, nil)
	policy := s.Policy(fmt.Sprintf(`[{nodes: ["*"], annotations: {example.com/note: %s}}]`, strconv.QuoteToASCII(value)))
	r := s.Run(policy)
	r.Want(report.StatusRepaired, "n1 metadata-drift fixed", "n2 metadata-drift fixed", "n3 metadata-drift fixed")

	reported := in.take(t, sinkNames...)
	reported["the summary"] = string(r.Line(0))
	events, err := s.Cluster.Admin.EventsV1().Events("default").List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	for _, event := range events.Items {
		reported["the Events"] += event.Note
	}
	s.WantText(reported["the Events"], "example.com/note")
	s.WantText(reported["the summary"], `\\u001b\\u009b\\u202e`)
	for where, text := range reported {
		if len(text) > nodes*4<<10 || strings.ContainsAny(text, steering) {
			t.Errorf("%s got %d bytes: %.300q", where, len(text), text)
		}
	}

	checktest.WantEqual(t, "the node has the value", s.Node("n1").Annotations["example.com/note"] == value, true)
	exported := s.Command("export", "--owned", policy).Stdout
	s.WantText(exported, "example.com/note")
	s.Run("--policy", s.WriteFile("exported.yaml", exported), "--dry-run").Want(report.StatusClean)
}

func TestNoAnnotationsValueReachesAnEventAnAlertOrSlack(t *testing.T) {
	t.Parallel()
	const old, wanted = "hunter2-before", "hunter2-after"
	s := checktest.New(t, lab.Node{Name: "n1", Annotations: map[string]string{"example.com/dsn": old}})
	in := listen(s, nil)
	policy := s.Policy("[{nodes: n1, annotations: {example.com/dsn: " + wanted + "}}]")
	var told []string
	s.Intercept(checktest.On(http.MethodPatch, "/nodes/n1", lab.Refuse(http.StatusForbidden)))
	s.Run(policy, "--brake=off").WantExit(job.ExitFailed)
	heard := in.take(t, "alertmanager", "pushgateway", "slack", "webhook")
	told = append(told, heard["alertmanager"], heard["slack"])

	s.Intercept(nil)
	r := s.Run(policy, "--brake=off").Want(report.StatusRepaired, checktest.DriftFixed)
	heard = in.take(t, "alertmanager", "heartbeat", "pushgateway", "slack", "webhook")
	events, err := s.Cluster.Admin.EventsV1().Events("").List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	s.WantText(events.String(), "set annotation example.com/dsn")
	s.WantText(r.Stdout, wanted)
	for _, text := range append(told, heard["alertmanager"], heard["slack"], events.String()) {
		if strings.Contains(text, "hunter2") {
			t.Errorf("the value is in: %s", text)
		}
	}
}
