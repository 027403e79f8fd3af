package sink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/nodemend/nodemend/report"
)

// maxSlackText is the length that Slack asks messages to keep to.
const maxSlackText = 4000

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type slackMessage struct {
	Text string `json:"text"`
	// All stay false, so that a name is never formatting and a URL is never fetched.
	Markdown    bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

func sendSlack(ctx context.Context, t target, news News) error {
	lines := slackLines(news)
	// A dry run remembers nothing, so it would repeat itself every minute.
	if len(lines) == 0 || news.Summary.DryRun {
		return nil
	}
	title := oneLine(fmt.Sprintf("nodemend %s", news.Summary.Cluster))
	title += fmt.Sprintf(": %s, %d fixed, %d open\n", news.Summary.Status, news.Summary.Counts.Fixed, len(news.Open.Now))
	var message slackMessage
	for most := listedObjects; message.Text == "" || len(message.Text) > maxSlackText; most-- {
		message.Text = slackEscaper.Replace(title + listed(lines, most))
	}
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return t.call(ctx, request{method: http.MethodPost, contentType: jsonType, body: body})
}

// slackLines says what has changed, most urgent first.
func slackLines(news News) (lines []string) {
	if news.Open == nil {
		return nil
	}
	type fault struct {
		code                  report.Code
		kind, namespace, name string
	}
	faultOf := func(f report.Finding) fault { return fault{f.Code, f.Kind, f.Namespace, f.Name} }
	type state struct {
		fault
		outcome report.Outcome
	}
	known, accounted := map[state]bool{}, map[fault]bool{}
	for _, f := range news.Open.Before {
		known[state{faultOf(f), f.Outcome}] = true
	}
	for _, f := range news.Open.Now {
		if accounted[faultOf(f)] = true; !known[state{faultOf(f), f.Outcome}] {
			lines = append(lines, fmt.Sprintf("%s (%s): %s", f.Outcome, f.Reason, describe(f)))
		}
	}
	for _, f := range news.Summary.Findings {
		if f.Outcome == report.OutcomeFixed {
			accounted[faultOf(f)] = true
			lines = append(lines, "fixed: "+describe(f))
		}
	}
	for _, f := range news.Open.Before {
		if !accounted[faultOf(f)] {
			lines = append(lines, "resolved: "+describe(f))
		}
	}
	return lines
}
