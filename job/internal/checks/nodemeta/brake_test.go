package nodemeta_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// Under the name nodemend, this test binary is the program, so that a shell can run the manual's recipe.
func init() {
	if filepath.Base(os.Args[0]) == "nodemend" {
		os.Exit(job.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
	}
}

// withoutBrake is for a test that closes the only node of its cluster.
func withoutBrake(s *checktest.Scene) *checktest.Scene {
	s.Flags = append(s.Flags, "--brake=off")
	return s
}

// nodeList is what kubectl prints for nodes n1, n2 and so on, each given as its labels and its spec.
func nodeList(nodes ...[2]string) string {
	var items []string
	for i, node := range nodes {
		items = append(items, fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":"n%d","uid":"%[1]d","labels":{%s}},"spec":{%s}}`, i+1, node[0], node[1]))
	}
	return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List"}`
}

func TestTheManualsRecipeFailsOnWhatTheBrakeHolds(t *testing.T) {
	t.Parallel()
	recipe := regexp.MustCompile("(?s)## Fail on the brake.*?```sh\n(.*?)```").FindStringSubmatch(checktest.ReadAll(t, "../../../../docs/gitops.md"))[1]
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var (
		bare     = [2]string{}
		inPool   = [2]string{`"pool":"db"`}
		drained  = [2]string{`"pool":"db"`, `"unschedulable":true`}
		control  = [2]string{`"node-role.kubernetes.io/control-plane":""`}
		reserved = [2]string{"", `"taints":[{"key":"gpu","effect":"NoSchedule"}]`}
		one      = nodeList(inPool)
		three    = nodeList(bare, bare, bare)
		six      = nodeList(inPool, inPool, control, bare, bare, bare)
	)
	const everyNode, wholePool = "every node that takes ordinary pods", "every node with the label pool=db"
	for name, c := range map[string]struct{ cluster, rule, brake, held string }{
		"taints three of three":       {cluster: three, rule: `nodes: "*", taints: "a:NoSchedule"`, held: everyNode},
		"taints the only node":        {cluster: one, rule: `nodes: n1, taints: "a:NoSchedule"`, held: everyNode},
		"cordons the only node":       {cluster: one, rule: `nodes: n1, unschedulable: true`, held: everyNode},
		"taints the only open node":   {cluster: nodeList(bare, reserved), rule: `nodes: n1, taints: "a:NoSchedule"`, held: everyNode},
		"taints by a label it adds":   {cluster: three, rule: `nodes: "*", labels: {a: b}}, {selector: a, taints: "a:NoSchedule"`, held: everyNode},
		"leaves the load balancers":   {cluster: three, rule: `nodes: "*", labels: {node.kubernetes.io/exclude-from-external-load-balancers: ""}`, held: everyNode},
		"steers the network":          {cluster: three, rule: `nodes: "*", annotations: {projectcalico.org/ASNumber: "1"}`, held: everyNode},
		"cordons two":                 {cluster: six, rule: `nodes: [n4, n5], unschedulable: true`, held: "cordon 2 nodes"},
		"taints a pool":               {cluster: six, rule: `selector: pool=db, taints: "a:NoSchedule"`, held: wholePool},
		"strips a pool":               {cluster: six, rule: `nodes: "*", exclusive: "*"`, held: wholePool},
		"cordons the rest of a pool":  {cluster: nodeList(inPool, drained, bare), rule: `nodes: n1, unschedulable: true`, held: wholePool},
		"taints the control plane":    {cluster: six, rule: `nodes: n3, taints: "a:NoSchedule"`, held: "node-role.kubernetes.io/control-plane"},
		"passes a number":             {cluster: three, rule: `nodes: "*", taints: "a:NoSchedule"`, brake: "2", held: "BRAKE allows 2"},
		"stays within a number":       {cluster: three, rule: `nodes: "*", unschedulable: true`, brake: "3"},
		"has no brake":                {cluster: three, rule: `nodes: "*", unschedulable: true`, brake: "off"},
		"adds harmless keys":          {cluster: six, rule: `nodes: "*", labels: {node-role.kubernetes.io/worker: "", topology.kubernetes.io/zone: a}, annotations: {a: b}`},
		"taints a part of each group": {cluster: six, rule: `nodes: [n1, n4], taints: "a:NoSchedule"`},
		"cordons one":                 {cluster: six, rule: `nodes: n1, unschedulable: true`},
		"relabels the only node":      {cluster: one, rule: `nodes: n1, labels: {pool: web}`},
		"needs a person otherwise":    {cluster: one, rule: `nodes: "n*", labels: {a: b}}, {nodes: "*1", labels: {a: c}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := checktest.NewWithoutCluster(t)
			dir := t.TempDir()
			s.Must(os.Symlink(program, filepath.Join(dir, "nodemend")))
			s.Must(os.WriteFile(filepath.Join(dir, "cluster.json"), []byte(c.cluster), 0o600))
			s.Must(os.WriteFile(filepath.Join(dir, "nodes"), []byte(checktest.PolicyText("main", "[{"+c.rule+"}]")), 0o600))
			step := exec.CommandContext(t.Context(), "sh", "-c", recipe)
			step.Dir = dir
			step.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "NODEMEND_BRAKE=" + c.brake}
			out, err := step.CombinedOutput()
			if failed := err != nil; failed != (c.held != "") || !strings.Contains(string(out), c.held) {
				t.Errorf("got %v, want it held for %q:\n%s", err, c.held, out)
			}
		})
	}
}

func TestExclusiveWaitsForTheBrakeAndGivesBackWhatItTook(t *testing.T) {
	t.Parallel()
	const startUp = "node.cilium.io/agent-not-ready"
	notes := checktest.Labels{"note": "kept"}
	s := checktest.New(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.Annotations = notes }))
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, checktest.NoSchedule(startUp, "")) })
	policy := s.Policy(`[{nodes: "*", labels: {tier: gold}, taints: "gpu:NoSchedule", exclusive: ["*", ` + startUp + `]}]`)
	held := s.Run(policy).Want(report.StatusAttention, brakedN1)
	checktest.WantEqual(t, "patches of a held policy", len(held.Requests.Writes().On("nodes")), 0)

	s.Run(policy, "--approve", held.PolicyDigest).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"tier": "gold"}, "gpu:NoSchedule")
	checktest.WantEqual(t, "annotations", len(s.Node("n1").Annotations), 0)
	s.WantOnlyLeaseWrites(s.Run(policy).Want(report.StatusClean).Requests)

	// An accepted policy mends its drift, though that taints the only node.
	s.EditNode("n1", func(n *corev1.Node) { n.Labels["rack"], n.Spec.Taints = "r2", nil })
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run().Want(report.StatusClean)
	checktest.WantEqual(t, "a removed key is exported", strings.Contains(s.Command("export", "--owned").Stdout, "rack"), false)
	s.Reregister(checktest.BareNode)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)

	withoutBrake(s).Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"rack": "r2"}, checktest.EdgeTaint)
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, notes)
}

func TestAConflictShowsNoAnnotationsValue(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithoutCluster(t)
	policy := s.Policy(`[{nodes: "n*", annotations: {dsn: hunter2}}, {nodes: "*1", annotations: {dsn: hunter3}}]`)
	out := s.Invoke(t.Context(), "plan", policy, "--from-file", s.WriteFile("cluster.json", nodeList([2]string{})))
	s.WantText(out.Stdout, "rules disagree on annotation dsn")
	checktest.WantEqual(t, "a value is shown", strings.Contains(out.Stdout+out.Stderr, "hunter"), false)
}
