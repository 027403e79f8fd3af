package text_test

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/text"
)

func TestName(t *testing.T) {
	known := []string{"name", "nodes", "selector", "labels", "taints", "run", "plan", "DRY_RUN", "NOTIFY_DRY_RUN", "pod-ip"}
	for typed, want := range map[string]string{
		"labels":        "labels",
		"lables":        "labels",
		"node":          "nodes",
		"Taint":         "taints",
		"paln":          "plan",
		"rnu":           "run",
		"dry-run":       "DRY_RUN",
		"NOTIFY_DRYRUN": "NOTIFY_DRY_RUN",
		"podip":         "pod-ip",
		"nodeSelector":  "selector",
		"once":          "",
		"exclusive":     "",
		"x":             "",
		"":              "",
	} {
		if got, ok := text.Nearest(typed, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v, want %q", typed, got, ok, want)
		}
	}
}
