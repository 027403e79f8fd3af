package sink

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/report"
)

const (
	runGroupPath     = "/metrics/job/nodemend/cluster@base64/cHJvZA/part/run"
	successGroupPath = "/metrics/job/nodemend/cluster@base64/cHJvZA/part/success"
	successSample    = "nodemend_last_success_timestamp_seconds{} 1772366400\n"
)

// samplesIn drops the HELP and TYPE lines.
func samplesIn(body string) (text string) {
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "#") {
			text += line
		}
	}
	return text
}

func TestWhichGroupsARunPushes(t *testing.T) {
	t.Parallel()
	for status, want := range map[report.Status][]string{
		report.StatusClean:     {"PUT " + runGroupPath, "PUT " + successGroupPath},
		report.StatusAttention: {"PUT " + runGroupPath, "PUT " + successGroupPath},
		report.StatusFailed:    {"PUT " + runGroupPath},
		report.StatusSkipped:   nil,
	} {
		s := newServer(t)
		send(t, &config.Settings{PushgatewayURL: endpoint(t, s.URL)}, runWith(status))
		expect(t, string(status), s.calls(), want)
	}
}

func TestARunThatKnowsNoFindingsKeepsThosePushedBefore(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	news := runWith(report.StatusFailed)
	news.Open = nil
	send(t, &config.Settings{PushgatewayURL: endpoint(t, s.URL)}, news)
	expect(t, "calls", s.calls(), []string{"POST " + runGroupPath})
	body := s.onlyRequest(t).body
	if strings.Contains(body, "nodemend_open_findings") || strings.Contains(body, "nodemend_paused") {
		t.Errorf("it pushed what it cannot know:\n%s", body)
	}
}

func TestPushedMetrics(t *testing.T) {
	t.Parallel()
	older := finding("b", report.OutcomeManual)
	older.Since = now.Add(-400 * time.Second)
	news := runWith(report.StatusAttention, finding("a", report.OutcomeManual), older)
	news.Paused = true
	news.Summary.Version = "v\"1\\\n"
	news.Summary.DurationMs = 1500
	news.Summary.Scanned = report.Scanned{Nodes: 3, Pods: 40}
	news.Summary.Counts = report.Counts{Fixed: 1, Manual: 2, Deferred: 3, Planned: 4, Failed: 5}
	news.Summary.Checks = map[report.CheckName]report.CheckResult{"pod-ip": {State: report.StateRan}}
	s := newServer(t)
	send(t, &config.Settings{PushgatewayURL: endpoint(t, s.URL)}, news)

	requests := s.requests()
	expect(t, "content type", requests[0].header.Get("Content-Type"), "text/plain; version=0.0.4")
	expect(t, "success group", samplesIn(requests[1].body), successSample)
	expect(t, "run group", samplesIn(requests[0].body), `nodemend_build_info{version="v\"1\\\n"} 1
nodemend_last_run_timestamp_seconds{} 1772366400
nodemend_last_run_duration_seconds{} 1.5
nodemend_last_run_status{status="attention"} 1
nodemend_last_run_status{status="clean"} 0
nodemend_last_run_status{status="failed"} 0
nodemend_last_run_status{status="pending"} 0
nodemend_last_run_status{status="repaired"} 0
nodemend_last_run_errors{} 0
nodemend_last_run_findings{outcome="deferred"} 3
nodemend_last_run_findings{outcome="failed"} 5
nodemend_last_run_findings{outcome="fixed"} 1
nodemend_last_run_findings{outcome="manual"} 2
nodemend_last_run_findings{outcome="planned"} 4
nodemend_scanned_objects{kind="nodes"} 3
nodemend_scanned_objects{kind="pods"} 40
nodemend_check_state{check="pod-ip",state="failed"} 0
nodemend_check_state{check="pod-ip",state="ran"} 1
nodemend_check_state{check="pod-ip",state="waiting"} 0
nodemend_paused{} 1
nodemend_open_incidents{kind="departed"} 0
nodemend_open_incidents{kind="moved"} 0
nodemend_open_incidents{kind="rebuilt"} 0
nodemend_open_findings{check="pod-ip",code="stale",outcome="manual",reason="invalid"} 2
nodemend_open_findings_since_timestamp_seconds{check="pod-ip",code="stale",outcome="manual",reason="invalid"} 1772366000
`)
}

func TestNoSuccessIsPushedAfterARefusedRun(t *testing.T) {
	t.Parallel()
	s := newServer(t, answer(http.StatusBadRequest))
	warnings := newSinks(&config.Settings{PushgatewayURL: endpoint(t, s.URL)}, noWaits).sendToAll(t.Context(), runWith(report.StatusClean))
	expect(t, "warnings", warnings, sinkFailed("PUSHGATEWAY_URL", "it answered 400 Bad Request"))
	expect(t, "calls", s.calls(), []string{"PUT " + runGroupPath})
}

func TestAClustersNameIsEncodedInItsGroups(t *testing.T) {
	t.Parallel()
	for cluster, encoded := range map[string]string{"prod": "cHJvZA", "a/b": "YS9i", "": "="} {
		expect(t, "path", groupPath(cluster, groupSuccess), "metrics/job/nodemend/cluster@base64/"+encoded+"/part/success")
	}
}
