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

func TestATypoIsCloserThanASuggestion(t *testing.T) {
	for typed, want := range map[string]bool{"Nodes": true, "node": true, "ndoes": true, "nodeip": false, "mode": false, "": false} {
		if got := text.IsTypo(typed, "nodes"); got != want {
			t.Errorf("IsTypo(%q) = %v", typed, got)
		}
	}
}
