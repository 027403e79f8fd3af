package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestTheGitOpsPageShowsWhatValidatePrints(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithoutCluster(t)
	page := checktest.ReadAll(t, "../../../docs/gitops.md")
	folder := t.TempDir() + string(filepath.Separator)
	for _, file := range regexp.MustCompile("(?s)`([a-z0-9/-]+\\.yaml)`[a-z ]*:\n\n```[a-z]+\n(.*?)```").FindAllStringSubmatch(page, -1) {
		s.Must(os.MkdirAll(filepath.Dir(folder+file[1]), 0o700))
		s.Must(os.WriteFile(folder+file[1], []byte(file[2]), 0o600))
	}
	examples := regexp.MustCompile("(?s)\\$ nodemend validate (.*?)\n(.*?)```").FindAllStringSubmatch(page, -1)
	checktest.WantEqual(t, "examples", len(examples), 3)
	for _, example := range examples {
		args := strings.Fields("validate " + example[1])
		args[1] = folder + args[1]
		out := s.Invoke(t.Context(), args...)
		checktest.WantEqual(t, example[1], strings.ReplaceAll(out.Stdout+out.Stderr, folder, ""), example[2])
	}
}

func TestValidateAsJSON(t *testing.T) {
	t.Parallel()
	type problem struct {
		Code, File string
		Line       int
	}
	const conflict = "\n- {nodes: '*', labels: {k: a}}\n- {nodes: '*', labels: {k: b}}"
	s := checktest.NewWithoutCluster(t)
	for name, tt := range map[string]struct {
		rules, flag      string
		hasDigest        bool
		errors, warnings []problem
	}{
		"valid":               {rules: "[]", hasDigest: true},
		"a certain conflict":  {rules: conflict, hasDigest: true, errors: []problem{{"bad-policy", "policy.yaml", 6}}},
		"a possible conflict": {rules: conflict + "\n- {nodes: a, labels: {k: a}}", hasDigest: true, warnings: []problem{{"doubtful-policy", "policy.yaml", 6}}},
		"a setting and rules": {
			rules: "\n- nodes: A\n- nodes: B", flag: "--timeout=soon",
			errors: []problem{{"bad-setting", "", 0}, {"bad-policy", "policy.yaml", 5}, {"bad-policy", "policy.yaml", 6}},
		},
	} {
		path := s.WriteFile("policy.yaml", checktest.PolicyText("main", tt.rules))
		for _, given := range []string{path, "--policy=" + path} {
			out := s.Invoke(t.Context(), append(strings.Fields(tt.flag), "validate", "-o", "json", given)...)
			var got struct {
				Kind, PolicyDigest string
				Valid              bool
				Errors, Warnings   []problem
			}
			s.Must(json.Unmarshal([]byte(strings.ReplaceAll(out.Stdout, path, "policy.yaml")), &got))
			checktest.WantEqual(t, name+": kind", got.Kind, "nodemend.validation")
			checktest.WantEqual(t, name+": errors", got.Errors, append([]problem{}, tt.errors...))
			checktest.WantEqual(t, name+": warnings", got.Warnings, append([]problem{}, tt.warnings...))
			checktest.WantEqual(t, name+": digest", got.PolicyDigest != "", tt.hasDigest)
			checktest.WantEqual(t, name+": valid", got.Valid, tt.errors == nil)
			checktest.WantEqual(t, name+": exit", out.Exit, map[bool]int{true: job.ExitOK, false: job.ExitBadInput}[got.Valid])
		}
	}
}

func TestARunListsOnlyThePolicysFirstErrors(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithoutCluster(t)
	result := s.Parse(s.Invoke(t.Context(), s.Policy(strings.Repeat("\n- nodes: A", 50)))).WantExit(job.ExitBadInput)
	checktest.WantEqual(t, "errors", len(result.Errors), 4)
	s.WantText(result.Errors[0].Message, "policy.yaml:5: nodes")
	result.WantNotice(report.NoticeBadPolicy, "nodemend validate lists them")
}
