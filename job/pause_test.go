package job

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/report"
)

func TestOnlyAMistakeInItsAimStopsTheStopButton(t *testing.T) {
	s := staleScene(t)
	for _, c := range []struct {
		variable, value string
		args            []string
		exit            int
	}{
		{"MAX_FIXES", "many", nil, ExitOK},
		{"WEBHOOK_TOKEN_FILE", "/absent", nil, ExitOK},
		{"CHECKS", "netbird-routes", nil, ExitOK},
		{"MAX_FIXES", "many", []string{"2h"}, ExitBadInput},
		{"MAX_FIXES", "1", []string{"--for=soon"}, ExitBadInput},
		{"MAX_FIXES", "1", []string{"--namespce=other"}, ExitBadInput},
		{"NAMESPACE", "Other", nil, ExitBadInput},
		{"API_SERVER", "other", nil, ExitBadInput},
		{"DRY_RUN", "maybe", nil, ExitBadInput},
	} {
		t.Setenv("NODEMEND_"+c.variable, c.value)
		out := s.invoke(s.ctx, append([]string{"pause"}, c.args...)...)
		wantEqual(t, fmt.Sprint(c, out), out.exit, c.exit)
		t.Setenv("NODEMEND_"+c.variable, "")
		wantEqual(t, fmt.Sprint("paused after ", c), s.run("--dry-run").Findings[0].Reason == report.ReasonPaused, c.exit == ExitOK)
		s.invoke(s.ctx, "resume")
	}
}
