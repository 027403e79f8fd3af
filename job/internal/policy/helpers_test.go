package policy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

// header takes three lines, so "rules:" is on line 4.
const header = "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: prod}\n"

// withRules returns a policy with each rule's fields on one line, from line 5 on.
func withRules(rules ...string) string {
	return header + "rules:\n- {" + strings.Join(rules, "}\n- {") + "}\n"
}

func write(t testing.TB, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadPath(t testing.TB, path string) *policy.Set {
	t.Helper()
	set, err := policy.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func load(t testing.TB, text string) *policy.Set {
	t.Helper()
	return loadPath(t, write(t, t.TempDir(), "policy.yaml", text))
}

func wantError(t *testing.T, path, file string, line int, cause string) {
	t.Helper()
	set, err := policy.Load(path)
	got, ok := errors.AsType[*policy.Error](err)
	if !ok || set != nil {
		t.Fatalf("Load returned a set: %v, and the error %v; want only a *policy.Error", set != nil, err)
	}
	if got.File != file || got.Line != line || !strings.Contains(got.Cause.Error(), cause) {
		t.Errorf("got  %v\nwant %s:%d: ...%s...", got, file, line, cause)
	}
}

type refusal struct {
	name, text string
	line       int
	cause      string
}

func wantRefusals(t *testing.T, tests []refusal) {
	t.Helper()
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			path := write(t, t.TempDir(), "policy.yaml", tt.text)
			wantError(t, path, path, tt.line, tt.cause)
		})
	}
}
