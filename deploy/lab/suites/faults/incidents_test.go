//go:build e2e

package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// channel is all that Slack was sent.
type channel struct {
	mu   sync.Mutex
	text string
}

func (tr *trial) listenToSlack() {
	tr.slack = &channel{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		tr.slack.mu.Lock()
		defer tr.slack.mu.Unlock()
		tr.slack.text += string(body) + "\n"
	}))
	tr.Cleanup(server.Close)
	tr.flags = append(tr.flags, "--slack-url", server.URL)
}

// wantToldOf checks that Slack has heard of the end of each incident, and that exactly one Event tells of it.
func (tr *trial) wantToldOf(headlines ...string) {
	tr.Helper()
	events, err := tr.cluster.Admin.EventsV1().Events("").List(tr.ctx, metav1.ListOptions{})
	tr.must(err)
	tr.slack.mu.Lock()
	defer tr.slack.mu.Unlock()
	for _, headline := range headlines {
		ending := "closed: " + headline
		if !strings.Contains(tr.slack.text, ending) {
			tr.Errorf("Slack was not told %q:\n%s", ending, tr.slack.text)
		}
		count := 0
		for _, event := range events.Items {
			if strings.HasPrefix(event.Note, ending) {
				count++
			}
		}
		if count > 1 || count == 0 && !tr.lostEvents {
			tr.Errorf("%d Events say %q", count, ending)
		}
	}
}
