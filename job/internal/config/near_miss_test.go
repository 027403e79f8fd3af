package config

import (
	"errors"
	"strings"
	"testing"
)

// slipsOf returns the name with each letter doubled, dropped, changed, and swapped with the next.
func slipsOf(name string) (typos []string) {
	for i := range len(name) {
		typos = append(typos, name[:i+1]+name[i:], name[:i]+name[i+1:], name[:i]+"Q"+name[i+1:])
		if i+1 < len(name) {
			typos = append(typos, name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:])
		}
	}
	return typos
}

func TestEverySlipInARestrainingNameIsRefused(t *testing.T) {
	t.Parallel()
	for _, s := range allSettings() {
		if !s.restrains() {
			continue
		}
		for _, typo := range append(slipsOf(s.variable()), strings.ToLower(s.variable()), strings.ReplaceAll(s.variable(), "_", "-")) {
			if typo == s.variable() {
				continue
			}
			_, err := unknownVariables(map[string]string{typo: "true"})
			if miss, isMiss := errors.AsType[*NearMissError](err); !isMiss || miss.meant.name != s.name {
				t.Errorf("%s, for %s: %v", typo, s.name, err)
			}
		}
	}
}

func TestWhichStrayVariablesStopARun(t *testing.T) {
	t.Parallel()
	// Each maps to the setting that it was meant to be, or to nothing if a run goes on.
	for variable, meant := range map[string]string{
		"NODEMEND_DRY":                 "DRY_RUN",
		"NODEMEND_DRIRUNN":             "DRY_RUN",
		"NODEMEND_RUN_DRY":             "DRY_RUN",
		"NODEMEND_DRY_RUN_MODE":        "DRY_RUN",
		"NODEMEND_NODEMEND_DRY_RUN":    "DRY_RUN",
		"NODE_MEND_DRY_RUN":            "DRY_RUN",
		"NODEMEND_DRY_RUN ":            "DRY_RUN",
		"export NODEMEND_DRY_RUN":      "DRY_RUN",
		"\ufeffNODEMEND_DRY_RUN":       "DRY_RUN",
		"NODEMEND_NODE":                "NODES",
		"NODEMEND_BREAK":               "BRAKE",
		"NODEMEND_POLICY_FILE":         "POLICY",
		"NODEMEND_MAX_FIX":             "MAX_FIXES",
		"DRY_RUN":                      "",
		"NODE_ENV":                     "",
		"NODEMEND_IMAGE":               "",
		"NODEMEND_VERSION":             "",
		"NODEMEND_NODE_NAME":           "",
		"NODEMEND_POD_NAME":            "",
		"NODEMEND_POD_NAMESPACE":       "",
		"NODEMEND_LOGLEVEL":            "",
		"NODEMEND_NOTIFY_DRY_RUNN":     "",
		"NODEMEND_SERVICE_HOST":        "",
		"NODEMEND_PORT":                "",
		"NODEMEND_POLICY_SERVICE_PORT": "",
		"NODEMEND_NODES_PORT_80_TCP":   "",
	} {
		_, err := unknownVariables(map[string]string{variable: "true"})
		got := ""
		if miss, isMiss := errors.AsType[*NearMissError](err); isMiss {
			got = miss.meant.name
		}
		if got != meant {
			t.Errorf("%q is taken for %q, want %q", variable, got, meant)
		}
	}
	if _, err := unknownVariables(map[string]string{"NODEMEND_DRY_RUNN": ""}); err != nil {
		t.Errorf("an empty variable counts as set: %v", err)
	}
}

func TestANearMissInTheInstalledJobIsRefused(t *testing.T) {
	byVariable, _ := NewJob("the job", nil, map[string]Value{"NODEMEND_DRY_RUNN": {Text: "true"}})
	_, err := byVariable.Load(nil, knownChecks)
	expectError(t, err, "the job", "did you mean NODEMEND_DRY_RUN?")

	byFlag, _ := NewJob("the job", []Value{{Text: "--dry-runn"}}, nil)
	_, err = byFlag.Load(nil, knownChecks)
	expectError(t, err, "the job", "did you mean --dry-run?")
}
