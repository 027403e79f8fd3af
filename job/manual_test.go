package job_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestTheManualHasEveryName(t *testing.T) {
	t.Parallel()
	manual, names := checktest.ReadAll(t, "../docs/*.md", "../docs/opt-in/*.md"), publicNames(t)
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

// A policy may stand by itself, or under "policy" in the chart's values.
func TestEveryExamplePolicyValidates(t *testing.T) {
	t.Parallel()
	_, inHelp, _ := strings.Cut(allHelp(t), "A policy file:\n")
	inHelp, _, _ = strings.Cut(inHelp, "\n\n")
	defaults := checktest.ReadAll(t, "../deploy/chart/values.yaml")
	examples := []string{inHelp, checktest.ReadAll(t, "../deploy/kustomize/base/policy.yaml"), defaults}
	shipped := len(examples)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(checktest.ReadAll(t, "../README.md", "../docs/*.md"), -1) {
		if regexp.MustCompile(`kind: Policy\b|(?m)^policy:`).MatchString(block[1]) {
			examples = append(examples, block[1])
		}
	}
	if len(examples) == shipped {
		t.Fatal("the manual has no example")
	}
	s := checktest.NewWithoutCluster(t)
	for _, example := range examples {
		var given struct{ Policy json.RawMessage }
		if s.Must(yaml.Unmarshal([]byte(example), &given)); given.Policy != nil {
			var merged struct{ Policy map[string]json.RawMessage } // as Helm lays values over the defaults
			s.Must(errors.Join(yaml.Unmarshal([]byte(defaults), &merged), json.Unmarshal(given.Policy, &merged.Policy)))
			example = string(cluster.JSON(merged.Policy))
		}
		if out := s.Invoke(t.Context(), "validate", s.WriteFile("policy.yaml", example)); out.Exit != job.ExitOK {
			t.Errorf("%s%s", out.Stderr, example)
		}
	}
}
