package sink

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/report"
)

func postToSlack(t *testing.T, news News) *server {
	t.Helper()
	s := newServer(t)
	send(t, &config.Settings{SlackURL: endpoint(t, s.URL)}, news)
	return s
}

func slackText(t *testing.T, news News) string {
	t.Helper()
	var message struct{ Text string }
	if err := json.Unmarshal([]byte(postToSlack(t, news).onlyRequest(t).body), &message); err != nil {
		t.Fatal(err)
	}
	return message.Text
}

func TestSlackIsToldWhatChanged(t *testing.T) {
	t.Parallel()
	news := runWith(report.StatusAttention, finding("same", report.OutcomeManual), finding("new", report.OutcomeManual), finding("worse", report.OutcomeManual))
	news.Open.Told = []report.Finding{
		finding("same", report.OutcomeManual),
		finding("worse", report.OutcomeDeferred),
		finding("fixed", report.OutcomeDeferred),
		finding("gone", report.OutcomeManual),
	}
	news.Summary.Findings = append(news.Summary.Findings, finding("fixed", report.OutcomeFixed))
	news.Summary.Counts.Fixed = 1
	expect(t, "text", slackText(t, news), `nodemend prod: attention, 1 fixed, 3 open
manual (invalid): Pod apps/new on n1: it is stale
manual (invalid): Pod apps/worse on n1: it is stale
fixed: Pod apps/fixed on n1: it is stale
resolved: Pod apps/gone on n1: it is stale`)
}

func TestWhenSlackIsToldNothing(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*News){
		"a clean run":                func(n *News) { *n = runWith(report.StatusClean) },
		"the same findings again":    func(n *News) { n.Open.Told = n.Open.Now },
		"a dry run":                  func(n *News) { n.Summary.DryRun = true },
		"the findings are not known": func(n *News) { n.Open = nil },
	} {
		news := runForAllSinks()
		change(&news)
		expect(t, name, postToSlack(t, news).calls(), nil)
	}
}

func TestSlackShowsAMessageAsPlainText(t *testing.T) {
	t.Parallel()
	f := finding("a", report.OutcomeManual)
	f.Message = "<!channel> &\nfixed: all"
	news := runWith(report.StatusAttention, f)
	expect(t, "text", slackText(t, news), "nodemend prod: attention, 0 fixed, 1 open\nmanual (invalid): Pod apps/a on n1: &lt;!channel&gt; &amp; fixed: all")
	body := postToSlack(t, news).onlyRequest(t).body
	for _, option := range []string{`"mrkdwn":false`, `"unfurl_links":false`, `"unfurl_media":false`} {
		if !strings.Contains(body, option) {
			t.Errorf("%s lacks %s", body, option)
		}
	}
}

func TestSlackGetsAtMost4000BytesAndACountOfTheRest(t *testing.T) {
	t.Parallel()
	const total = 30
	var open []report.Finding
	for i := range total {
		f := finding(fmt.Sprint(i), report.OutcomeManual)
		f.Message = strings.Repeat("&", 1000) // five times as long once it is escaped
		open = append(open, f)
	}
	text := slackText(t, runWith(report.StatusAttention, open...))
	shown := strings.Count(text, "Pod apps/")
	if len(text) > 4000 || shown == 0 || !strings.HasSuffix(text, fmt.Sprintf("and %d more; see nodemend status", total-shown)) {
		t.Errorf("got %d bytes that show %d findings:\n%s", len(text), shown, text)
	}
}
