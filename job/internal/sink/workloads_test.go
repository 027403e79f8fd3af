package sink

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger/track"
	"github.com/nodemend/nodemend/report"
)

func podOf(workload, pod string) report.Finding {
	f := finding(pod, report.OutcomeManual)
	f.Workload = "DaemonSet/" + workload
	return f
}

func blockedRoll(pods int) News {
	var open []report.Finding
	for i := range pods {
		open = append(open, podOf("node-exporter", fmt.Sprint("p", i)))
	}
	news := runWith(report.StatusAttention, open...)
	news.Workloads = []track.Workload{{Namespace: "apps", Workload: "DaemonSet/node-exporter", Healed: 2, Total: 21, BlockedBy: "pod x (ImagePullBackOff)"}}
	return news
}

const blockedLine = "node-exporter: 2 of 21 healed, blocked by pod x (ImagePullBackOff)"

func TestAWorkloadsAlertKeepsItsLabelsAndLeadsWithItsProgress(t *testing.T) {
	t.Parallel()
	a := postAlerts(t, blockedRoll(1))[2]
	expect(t, "labels", a.Labels, map[string]string{
		"alertname": "NodemendNeedsAttention", "cluster": "prod", "severity": "warning", "check": "pod-ip", "code": "stale", "reason": "invalid",
		"namespace": "apps", "workload": "node-exporter",
	})
	expect(t, "summary", a.Annotations["summary"], blockedLine)
	expect(t, "description", a.Annotations["description"], blockedLine+"\nPod apps/p0 on n1: it is stale")
}

func TestTheNewestWorkloadsBeyondTheLimitShareAnAlert(t *testing.T) {
	t.Parallel()
	var open []report.Finding
	for i := range maxRoutes + 2 {
		f := podOf(fmt.Sprint("w", i), fmt.Sprint("p", i))
		f.Since = now.Add(-time.Duration(i) * time.Minute)
		open = append(open, f)
	}
	alerts := postAlerts(t, runWith(report.StatusAttention, open...))[2:]
	expect(t, "alerts", len(alerts), maxRoutes+1)
	expect(t, "route", alerts[0].Labels["namespace"]+alerts[0].Labels["workload"], "")
	expect(t, "objects", alerts[0].Annotations["description"], "Pod apps/p0 on n1: it is stale\nPod apps/p1 on n1: it is stale")
}

func TestSlackHasOneLineForAWorkloadOfManyPods(t *testing.T) {
	t.Parallel()
	expect(t, "text", slackText(t, blockedRoll(18)), "nodemend prod: attention, 0 fixed, 18 open\napps/"+blockedLine)
}

func TestTheRunbookURLLinksAlertsAndSlackToTheSection(t *testing.T) {
	t.Parallel()
	const runbook = "https://wiki.example.com/runbook"
	alertmanager, slack := newServer(t), newServer(t)
	send(t, &config.Settings{RunbookURL: runbook, AlertmanagerURL: config.Endpoints{endpoint(t, alertmanager.URL)}, SlackURL: endpoint(t, slack.URL)}, blockedRoll(1))
	var alerts []postedAlert
	if err := json.Unmarshal([]byte(alertmanager.onlyRequest(t).body), &alerts); err != nil {
		t.Fatal(err)
	}
	for i, section := range []string{"#nodemendwatchdog", "#nodemendrunfailed", "#invalid"} {
		expect(t, "runbook", alerts[i].Annotations["runbook"], runbook+section)
		expect(t, "runbook_url", alerts[i].Annotations["runbook_url"], runbook+section)
	}
	if body := slack.onlyRequest(t).body; !strings.Contains(body, `\nRunbook: `+runbook+`#invalid"`) {
		t.Errorf("no link in %s", body)
	}
}
