package cli_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestOnlyAMistakeInItsAimStopsTheStopButton(t *testing.T) {
	s := checktest.NewWithStalePod(t)
	for _, c := range []struct {
		variable, value string
		args            []string
		exit            int
	}{
		{"MAX_FIXES", "many", nil, job.ExitOK},
		{"WEBHOOK_TOKEN_FILE", "/absent", nil, job.ExitOK},
		{"CHECKS", "netbird-routes", nil, job.ExitOK},
		{"MAX_FIXES", "many", []string{"2h"}, job.ExitBadInput},
		{"MAX_FIXES", "1", []string{"--for=soon"}, job.ExitBadInput},
		{"MAX_FIXES", "1", []string{"--namespce=other"}, job.ExitBadInput},
		{"NAMESPACE", "Other", nil, job.ExitBadInput},
		{"API_SERVER", "other", nil, job.ExitBadInput},
		{"DRY_RUN", "maybe", nil, job.ExitBadInput},
	} {
		t.Setenv("NODEMEND_"+c.variable, c.value)
		out := s.Invoke(s.Context(), append([]string{"pause"}, c.args...)...)
		checktest.WantEqual(t, fmt.Sprint(c, out), out.Exit, c.exit)
		t.Setenv("NODEMEND_"+c.variable, "")
		checktest.WantEqual(t, fmt.Sprint("paused after ", c), s.Run("--dry-run").Findings[0].Reason == report.ReasonPaused, c.exit == job.ExitOK)
		s.Invoke(s.Context(), "resume")
	}
}

func TestDoctorTellsOfAPauseAndOfItsDamage(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(1)...)
	s.Command("pause")
	paused := s.Command("doctor")
	s.WantText(paused.Stdout, "warning  pause", "Fixes are paused until")
	checktest.WantEqual(t, paused.Stdout, paused.Exit, job.ExitOK)

	s.Must(s.Cluster.Apply(s.Context(), "{apiVersion: v1, kind: ConfigMap, metadata: {name: nodemend-pause, namespace: nodemend}, data: {until: soon}}"))
	damaged := s.Command("doctor")
	s.WantText(damaged.Stdout, "FAULT    pause", `until is "soon"`)
	checktest.WantEqual(t, damaged.Stdout, damaged.Exit, job.ExitFailed)
}
