package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/report"
)

var checksOfJob = []report.CheckName{report.CheckPodIP, report.CheckNodeMetadata, report.CheckNodeAddress}

func TestWhoseSettingWinsOverAJob(t *testing.T) {
	t.Setenv("NODEMEND_POD_SELECTOR", "from=shell")
	t.Setenv("NODEMEND_NODES", "mine")
	t.Setenv("NODEMEND_DRY_RUN", "false")
	job, _ := config.NewJob("the job", []config.Value{{Text: "run"}, {Text: "--pod-selector=from=args"}}, map[string]config.Value{
		"NODEMEND_POD_SELECTOR": {Text: "from=env"}, "NODEMEND_NODES": {Text: "theirs"}, "NODEMEND_DRY_RUN": {Text: "true"},
		"NODEMEND_BATCH_SIZE": {Text: "3"}, "NODEMEND_TIMEOUT": {Text: "40s"},
		"NODEMEND_SLACK_URL": {Text: "https://example.com"}, "NODEMEND_API_SERVER": {Text: "https://example.com"},
	})
	got, err := job.Load([]string{"--batch-size=4"}, checksOfJob)
	if err != nil {
		t.Fatal(err)
	}
	for rule, holds := range map[string]bool{
		"the job's flag beats its variable and the shell's": got.PodSelector.String() == "from=args",
		"the shell's ignored variable is named":             strings.Contains(fmt.Sprint(got.Warnings), "NODEMEND_POD_SELECTOR"),
		"the caller's flag wins":                            got.BatchSize == 4,
		"the shell can narrow":                              len(got.Nodes) == 1 && got.Nodes[0] == "mine",
		"the shell cannot turn writing on":                  got.DryRun,
		"the job's timeout is not the caller's choice":      got.Timeout == 40*time.Second && !got.TimeoutSet,
		"sinks and the pod's own settings stay behind":      !got.SlackURL.IsSet() && got.APIServer == "",
	} {
		if !holds {
			t.Errorf("not so: %s", rule)
		}
	}
}

func TestABadValueFromASecretIsNotQuoted(t *testing.T) {
	job, _ := config.NewJob("the job", nil, map[string]config.Value{"NODEMEND_CHECKS": {Text: "hunter2", Secret: true}})
	if _, err := job.Load(nil, checksOfJob); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestOrderIsNoDifferenceFromAJob(t *testing.T) {
	job, _ := config.NewJob("the job", nil, map[string]config.Value{
		"NODEMEND_CHECKS": {Text: "node-metadata, node-address, pod-ip"}, "NODEMEND_POD_SELECTOR": {Text: "c=d;a=b"},
		"NODEMEND_BRAKE_PODS": {Text: "off"}, "NODEMEND_POD_ACTION": {Unknown: true},
	})
	own, err := config.Load([]string{"--pod-selector=a=b;c=d", "--pod-action=delete"}, checksOfJob)
	if got := job.Differences(own.Settings, checksOfJob); err != nil || !slices.Equal(got, []string{"BRAKE_PODS"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
