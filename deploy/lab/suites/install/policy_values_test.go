//go:build e2e

package install_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job"
)

func renderWithValues(t *testing.T, values string) (string, error) {
	t.Helper()
	cmd := command(t, "helm", "template", "nodemend", chart, "--values", "-")
	cmd.Stdin = strings.NewReader(values)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	rendered, err := cmd.Output()
	if err != nil {
		return complaints.String(), err
	}
	return string(rendered), nil
}

// validatedDigest runs validate on a file with that text.
func validatedDigest(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rendered.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	var said bytes.Buffer
	if exit := job.Main(t.Context(), []string{"validate", path}, &said, &said); exit != job.ExitOK {
		t.Fatalf("validate exited with %d:\n%s", exit, &said)
	}
	_, digest, _ := strings.Cut(said.String(), "policyDigest: ")
	return digest
}

func TestRenderedInstallsHaveTheDigestOfTheirPolicy(t *testing.T) {
	shipped, err := os.ReadFile(deploy + "/kustomize/base/policy.yaml")
	must(t, err)
	want := validatedDigest(t, string(shipped))
	for tool, rendered := range map[string]manifests{"kustomize": standard.kustomize(t), "helm": standard.helm(t)} {
		if got := validatedDigest(t, string(rendered)); got != want || got == "" {
			t.Errorf("%s: the digest is %q, want %q", tool, got, want)
		}
	}
}

func TestChartTakesThePoliciesThatLoad(t *testing.T) {
	for _, policy := range []string{
		`{metadata: {name: 2024}, workloads: {preset: cilium}, rules: null}`,
		`{rules: {nodes: 7, labels: {a: 1, b: true, c: 1.5}, taints: ["a:noschedule", {key: 1, value: 2, effect: NOEXECUTE}], once: "yes"}}`,
		`{rules: [{selector: {matchExpressions: {key: a, operator: exists}}}], remember: {identity: Name, cordon: "true", keepFor: +1.h}}`,
		`{apiVersion: null, kind: null, metadata: null, rules: null, pi: {node: pi, labels: {a: b}}}`,
	} {
		rendered, err := renderWithValues(t, "policy: "+policy)
		if err != nil {
			t.Fatalf("%s: %v\n%s", policy, err, rendered)
		}
		validatedDigest(t, rendered)
	}
	for _, unused := range []string{"null", "{rules: 3}"} {
		if said, err := renderWithValues(t, "policyConfigMap: mine\npolicy: "+unused); err != nil {
			t.Errorf("the unused policy %s: %v\n%s", unused, err, said)
		}
	}
}

func TestChartRefusesAPolicyThatDoesNotFitTheSchema(t *testing.T) {
	for policy, want := range map[string]string{
		`{rules: [{nodes: a, lables: {}}]}`:        "lables",
		`{rules: [{nodes: a, taints: [a:Never]}]}`: "taints",
		`{workloads: [{preset: weave}]}`:           "preset",
		`{rule: []}`:                               "'rule'",
	} {
		said, err := renderWithValues(t, "policy: "+policy)
		if err == nil || !strings.Contains(said, want) {
			t.Errorf("%s: got %v, want a refusal that says %q:\n%.600s", policy, err, want, said)
		}
	}
}
