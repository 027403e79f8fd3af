package job

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func readAll(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Fatal("nothing matches", pattern)
		}
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.Contains(f, "_test.") }) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all.Write(text)
		}
	}
	return all.String()
}

// publicNames returns the names that users write or read, by kind.
func publicNames(t *testing.T) map[string][]string {
	t.Helper()
	found := func(pattern, text string) (names []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		return names
	}
	source, sinks := readAll(t, "../report/*.go", "internal/checks/*/*.go"), readAll(t, "internal/sink/*.go")
	names := map[string][]string{
		"setting": config.Names(),
		"flag":    found(`(?m)^  (?:-\w, )?(--[\w-]+)`, config.Usage()),
		"check":   found(`CheckName += "(.+)"`, source),
		"code":    found(`Code += "(.+)"`, source),
		"reason":  found(`Reason += "(.+)"`, source),
		"metric":  found(`gauge\("(\w+)"`, sinks),
		"alert":   append(found(`alertName += "(\w+)"`, sinks), found(`alert: (\w+)`, readAll(t, "../deploy/monitoring/rules/*"))...),
		"value":   valuePaths(t, readAll(t, "../deploy/chart/values.yaml")),
	}
	for _, cmd := range commands() {
		names["command"] = append(names["command"], cmd.name)
	}
	return names
}

// valuePaths lists the chart's values, two levels deep.
func valuePaths(t *testing.T, text string) (paths []string) {
	t.Helper()
	var values map[string]json.RawMessage
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	for name, value := range values {
		paths = append(paths, name)
		var inner map[string]json.RawMessage
		_ = json.Unmarshal(value, &inner) // most values are no mapping
		for innerName := range inner {
			paths = append(paths, name+"."+innerName)
		}
	}
	return paths
}

func TestNoPublicNameDisappears(t *testing.T) {
	var current []string
	for kind, names := range publicNames(t) {
		for _, name := range names {
			current = append(current, kind+" "+name)
		}
	}
	pinned := strings.Split(strings.TrimSpace(readAll(t, "testdata/names.txt")), "\n")
	for _, name := range pinned {
		if !slices.Contains(current, name) {
			t.Errorf("gone, though users may depend on it: %s", name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(current))) {
		if !slices.Contains(pinned, name) {
			t.Errorf("add to testdata/names.txt: %s", name)
		}
	}
}

func TestTheManualHasEveryName(t *testing.T) {
	manual, names := readAll(t, "../docs/*.md"), publicNames(t)
	for _, kind := range []string{"setting", "command", "check", "code", "reason", "metric", "alert"} {
		for _, name := range names[kind] {
			name = strings.TrimSuffix(name, "_FILE") // one sentence covers that form
			if name == "CA" {
				name = "CA_FILE"
			}
			if !regexp.MustCompile("(`|`nodemend |# )" + name + "[` {\n]").MatchString(manual) {
				t.Errorf("the manual lacks the %s %s", kind, name)
			}
		}
	}
}

func TestAPolicyWithEveryFieldKeepsItsDigest(t *testing.T) {
	policies, err := policy.Load("testdata/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// Approvals are stored by digest, so a new one would put the brake on every install.
	wantEqual(t, "digest", policies.Digest(), "52ff219fa7aa")
}

func TestASummaryWithEveryFieldLosesNone(t *testing.T) {
	pinned := readAll(t, "testdata/summary.json")
	wantEqual(t, "summary", string(labtest.Summary(t, pinned).Line(0)), pinned)
}
