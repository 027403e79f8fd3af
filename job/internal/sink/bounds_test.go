package sink

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/report"
)

func TestNoSinkGetsAnEscapeOrAnUnboundedText(t *testing.T) {
	t.Parallel()
	const steer = "\x1b[2J\u009b\u202e"
	huge := steer + strings.Repeat("x", 1<<20)
	f := finding("a"+steer, report.OutcomeFailed)
	f.Reason, f.Workload, f.Message, f.Hint = steer, "DaemonSet/"+steer, huge, huge
	f.Changes = []report.Change{{Key: steer, To: &huge}}
	news := runWith(report.StatusFailed, f)
	news.Summary.Cluster = steer
	news.Summary.Errors = []report.Notice{{Message: huge}}
	s := newServer(t)
	send(t, allSinks(t, s.URL), news)

	expect(t, "requests", len(s.requests()), 4)
	for _, r := range s.requests() {
		unspelt := strings.ReplaceAll(r.body, `\\u`, "")
		if len(r.body) > 20_000 || strings.ContainsAny(r.body, "\x1b\u009b\u202e") || strings.Contains(unspelt, `\u001b`) || !strings.Contains(r.body, `\\u001b[2J`) {
			t.Errorf("%s got %d bytes: %.2000q", r.uri, len(r.body), r.body)
		}
	}
}

func manyFindings(count int) News {
	open := make([]report.Finding, count)
	for i := range open {
		open[i] = finding(fmt.Sprint("pod-", i), report.OutcomeManual)
		open[i].Workload = fmt.Sprint("DaemonSet/agent-", i%3)
		open[i].Message = strings.Repeat("it is stale ", 25)
	}
	return runWith(report.StatusAttention, open...)
}

func TestTheWebhookCountsTheFindingsThatDoNotFit(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	send(t, &config.Settings{WebhookURL: endpoint(t, s.URL)}, manyFindings(10_000))
	body := s.onlyRequest(t).body
	var got report.Summary
	if err := json.Unmarshal([]byte(body), &got); err != nil || len(body) > 4<<20 || got.Omitted == 0 || got.Omitted+len(got.Findings) != 10_000 {
		t.Errorf("%d bytes, %d findings, %d omitted: %v", len(body), len(got.Findings), got.Omitted, err)
	}
}

func TestNoConnectionIsKeptForBytesAfterTheReply(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	send(t, allSinks(t, s.URL), runForAllSinks())
	for _, r := range s.requests() {
		expect(t, r.uri, r.header.Get("Connection"), "close")
	}
}
