package trace_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/cli/trace"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

const oldAddress = "10.7.0.1"

// newScene lets nodemend's account list everything, Secrets too.
func newScene(t *testing.T, objects ...lab.Object) *checktest.Scene {
	s := checktest.New(t, objects...)
	s.Must(s.Cluster.Grant(s.Context(), lab.Rule("*", "*", "list")))
	return s
}

func traceJSON(s *checktest.Scene, exit int, args ...string) (result trace.Result) {
	s.Helper()
	out := s.Command(append([]string{"trace", "-o", "json"}, args...)...)
	checktest.WantEqual(s, "the exit code after "+out.Stdout+out.Stderr, out.Exit, exit)
	checktest.WantEqual(s, "writes", out.Requests.Writes(), nil)
	s.Must(json.Unmarshal([]byte(out.Stdout), &result))
	checktest.WantEqual(s, "complete", result.Complete, exit == job.ExitOK)
	return result
}

func holders(result trace.Result) (names []string) {
	for _, holder := range result.Holders {
		names = append(names, holder.Kind+" "+holder.Name)
	}
	return names
}

func gaps(result trace.Result) (names []string) {
	for _, gap := range result.NotSearched {
		names = append(names, gap.Name+" "+string(gap.Reason))
	}
	return names
}

func TestEachHolderIsNamedAndNoSecretIsRequested(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Must(s.Cluster.InstallCRD(s.Context(), checktest.ReadAll(t, "testdata/crd.yaml")))
	s.Must(s.Cluster.Apply(s.Context(), checktest.ReadAll(t, "testdata/holders.yaml")))

	out := s.Command("trace", oldAddress, "--namespace=not-installed")
	found, closing, _ := strings.Cut(out.Stdout, "\n\n")
	checktest.WantEqual(t, "the holders", found+out.Stderr, `Needs a person: 4 objects
agentnodes.trace.example n1
  10.7.0.1  .spec.addresses[0].ip
  10.7.0.1  .spec.peers["10.7.0.1"], in the key
configmaps kube-public/cluster-info
  10.7.0.1  .data.kubeconfig, line 3
configmaps kube-system/kube-proxy
  10.7.0.1  .data["kubeconfig.conf"], line 5
services default/ingress
  10.7.0.1  .spec.externalIPs[1]`)
	s.WantText(closing, "Found 10.7.0.1 in 4 objects.", "Never searched: events, events.events.k8s.io, secrets.")
	checktest.WantEqual(t, "exit", out.Exit, job.ExitOK)
	checktest.WantEqual(t, "lists of the resource with two versions", len(out.Requests.On("agentnodes")), 1)
	checktest.WantEqual(t, "requests that must not be made", slices.Concat(out.Requests.Writes(), out.Requests.On("secrets"), out.Requests.On("events")), nil)

	s.WantText(s.Command("trace", "[fd00:7::0001]", "-o", "json").Stdout, `{"kind":"nodemend.trace","addresses":["fd00:7::1"],"complete":true,`,
		`"holders":[{"apiVersion":"trace.example/v2","kind":"AgentNode","resource":"agentnodes.trace.example","name":"n1",`+
			`"fields":[{"path":".spec.addresses[1].ip","addresses":["fd00:7::1"]}],"fate":"needs-person"}],"notSearched":[],`)
}

func TestANodeStandsForTheAddressesThatItLost(t *testing.T) {
	t.Parallel()
	s := newScene(t, checktest.NodeAt("n1", oldAddress), checktest.PodAt("p", oldAddress), checktest.NodeAt("10.7.0.9", "10.7.0.9"))
	wantAdvice := func(node string, words ...string) {
		t.Helper()
		out := s.Command("trace", node)
		s.WantText(out.Stderr, words...)
		checktest.WantEqual(t, "exit and output", fmt.Sprint(out.Exit, out.Stdout), fmt.Sprint(job.ExitBadInput))
	}
	wantAdvice("n1", "no run is on record", "--namespace", "nodemend trace ADDRESS")
	s.Run()
	wantAdvice("n1", "has lost no address", "nodemend trace ADDRESS")
	wantAdvice("n11", `unknown node "n11"`, `did you mean "n1"`, "nodemend trace ADDRESS")
	s.DeleteNode("10.7.0.9")
	wantAdvice("node/10.7.0.9", "is not registered", "nodemend trace 10.7.0.9")

	// No run has seen this move.
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.7.0.2"))
	result := traceJSON(s, job.ExitOK, "n1")
	checktest.WantEqual(t, "the search", result.Node+" "+result.Addresses.String(), "n1 "+oldAddress)
	checktest.WantEqual(t, "holders", holders(result), []string{"Pod p"})

	s.Run()
	s.Add(checktest.NodeAt("n2", oldAddress))
	s.DeleteNode("n1")
	checktest.WantEqual(t, "holders", holders(traceJSON(s, job.ExitOK, "n1")), []string{"Node n2", "Pod p"})
	s.WantText(s.Command("trace", "n1").Stderr, "another node has this address", "n2")
}

func fates(result trace.Result) (lines []string) {
	for _, holder := range result.Holders {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(holder.Name, " ", holder.Fate, " ", holder.Reason)))
	}
	return lines
}

func TestARehearsalForetellsTheIncident(t *testing.T) {
	t.Parallel()
	agent := lab.DaemonSet("agent")
	s := newScene(t, checktest.NodeAt("n1", oldAddress), checktest.NodeAt("n2", "10.7.0.2"),
		lab.Pod{Name: "agent-1", Node: "n1", IPs: []string{oldAddress}, Owner: agent},
		lab.Pod{Name: "agent-2", Node: "n2", IPs: []string{"10.7.0.2"}, Owner: agent},
		lab.Pod{Name: "bare", Node: "n1", IPs: []string{oldAddress}},
		lab.Pod{Name: "other", Node: "n2", IPs: []string{"10.7.0.2"}, Owner: lab.DaemonSet("other"), Unlabelled: true},
		lab.Pod{Name: "web", Node: "n2", IPs: []string{"10.244.0.5"}, PodNetwork: true})
	wantExit := func(code int, args ...string) string {
		t.Helper()
		out := s.Command(append(args, "--fail-on-drift")...)
		checktest.WantEqual(t, fmt.Sprint("the exit code of ", args, out.Stdout, out.Stderr), out.Exit, code)
		return out.Stdout
	}
	wantExit(job.ExitDrift, "status")
	s.Run()
	wantExit(job.ExitOK, "status")
	s.WantText(wantExit(job.ExitOK, "trace"), "No incident is open")
	wantExit(job.ExitOK, "trace", "10.9.0.0/24", "10.9.1.1")

	checktest.WantEqual(t, "fates", fates(traceJSON(s, job.ExitOK, "10.7.0.0/24")), []string{
		"n1 follows", "n2 follows", "agent-1 healed", "agent-2 healed", "bare needs-person no-owner", "other needs-person not-selected", "web follows",
	})
	s.WantText(wantExit(job.ExitDrift, "trace", oldAddress, "10.7.0.2"), "nodemend would heal: 2 objects\nDaemonSet/agent in default: 2 pods on n1 and n2\n")
	s.WantText(strings.Join(fates(traceJSON(s, job.ExitOK, "10.7.0.2", "--nodes=n1")), ","), "agent-2 needs-person out-of-scope")

	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.8.0.1"))
	s.Command("pause")
	s.Run()
	result := traceJSON(s, job.ExitOK)
	checktest.WantEqual(t, "the search", fmt.Sprint(result.Nodes, " ", result.Addresses), "[n1] "+oldAddress)
	checktest.WantEqual(t, "fates", fates(result), []string{"agent-1 healed", "bare needs-person no-owner"})
	s.WantText(wantExit(job.ExitDrift, "status"), "Open incidents: 1\n  open: n1 moved from 10.7.0.1 to 10.8.0.1; 0 of 2 healed, 1 needs you\n")
	s.WantText(wantExit(job.ExitDrift, "status", "-o", "json"), `"incidents":[{"node":"n1","kind":"moved","state":"open"`)
}

func TestOurOwnObjectsAreLeftOutInAnyNamespace(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, object := range []string{
		"v1 ConfigMap nodemend-ledger-31", "v1 ConfigMap nodemend-pause", "coordination.k8s.io/v1 Lease nodemend", "v1 ConfigMap nodemend",
	} {
		words := strings.Fields(object)
		s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: default, annotations: {a: %s}}",
			words[0], words[1], words[2], oldAddress)))
	}
	checktest.WantEqual(t, "holders", holders(traceJSON(s, job.ExitOK, oldAddress)), []string{"ConfigMap nodemend"})
}

func TestACallerWithFewRightsLearnsWhatWasNotSearched(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", oldAddress))
	result := traceJSON(s, job.ExitFailed, oldAddress)
	checktest.WantEqual(t, "holders", holders(result), []string{"Node n1"})
	s.WantText(strings.Join(gaps(result), "\n"), "\nconfigmaps Forbidden", "\nendpoints Forbidden", "\ningresses.networking.k8s.io Forbidden")

	out := s.Command("trace", "10.7.0.99")
	s.WantText(out.Stdout, "in 0 objects", "The search is incomplete", " endpoints, ", "forbidden to this account")
	s.WantText(out.Stderr, "incomplete")

	out = s.Command("trace", "n1", "--namespace=default")
	s.WantText(out.Stderr, "the ledger cannot be read", "nodemend trace ADDRESS")
	checktest.WantEqual(t, "exit", out.Exit, job.ExitFailed)
}

func answer(body string) lab.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, body)
	}
}

func TestABrokenPartIsNamedAndDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	s := newScene(t, checktest.NodeAt("n1", oldAddress))
	for _, c := range []struct {
		path  string
		fault lab.Fault
		gap   string
	}{
		{"/apis/apps/v1", lab.Refuse(http.StatusServiceUnavailable), "apps/v1 ServiceUnavailable"},
		{"/apis/apps/v1", lab.AnswerHTML, "apps/v1 ServiceUnavailable"},
		{"/apis/apps/v1", answer(`{}`), "apps/v1 ServiceUnavailable"},
		{"/services", lab.Refuse(http.StatusInternalServerError), "services InternalError"},
		{"/services", lab.AnswerHTML, "services ServiceUnavailable"},
		{"/services", answer(`{"kind":"ServiceList","items":[{}`), "services ServiceUnavailable"},
		{"/services", answer(`{"kind":"ServiceList","items":["10.7.0.1"]}`), "services ServiceUnavailable"},
		{"/services", answer(`{"kind":"ServiceList","metadata":{"continue":"again"},"items":[]}`), "services ServiceUnavailable"},
	} {
		s.Intercept(checktest.On(http.MethodGet, c.path, c.fault))
		result := traceJSON(s, job.ExitFailed, oldAddress)
		checktest.WantEqual(t, "gaps", gaps(result), []string{c.gap})
		checktest.WantEqual(t, "holders", holders(result), []string{"Node n1"})
	}

	s.Intercept(checktest.On(http.MethodGet, "/services", lab.Hang))
	s.WantText(s.Command("trace", oldAddress, "--timeout=3s").Stdout, "services", "raise --timeout")
}

func TestEveryPageIsSearched(t *testing.T) {
	t.Parallel()
	s := newScene(t, checktest.NodeAt("n1", oldAddress), checktest.NodeAt("n2", "10.7.0.2"), checktest.NodeAt("n3", oldAddress))
	s.Intercept(checktest.On(http.MethodGet, "/nodes", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=1", 1)
		next.ServeHTTP(w, r)
	}))
	out := s.Command("trace", oldAddress)
	s.WantText(out.Stdout, "nodes n1\n", "nodes n3\n", "in 2 objects")
	checktest.WantEqual(t, "pages", len(out.Requests.On("nodes")), 3)
}

func TestAnotherAPIsViewOfSecretsIsNotRequested(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	// A request for one of these would fail, and so make the search incomplete.
	s.Intercept(checktest.On(http.MethodGet, "/apis/apps/v1", answer(`{"kind":"APIResourceList","groupVersion":"apps/v1","resources":[
		{"name":"tenantsecrets","kind":"View","verbs":["list"]},
		{"name":"credentials","kind":"Secret","verbs":["list"]},
		{"name":"streams/keys","kind":"Key","verbs":["list"]}]}`)))
	checktest.WantEqual(t, "skipped", traceJSON(s, job.ExitOK, oldAddress).Skipped,
		[]string{"credentials.apps", "events", "events.events.k8s.io", "secrets", "tenantsecrets.apps"})
}

func TestControlCharactersDoNotReachTheTerminal(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	roles := s.Cluster.Admin.RbacV1().ClusterRoles()
	odd := metav1.ObjectMeta{Name: "a\x1b[2J\u009b\u202e\tb", Annotations: map[string]string{"note": "page\f" + oldAddress}}
	_, err := roles.Create(s.Context(), &rbacv1.ClusterRole{ObjectMeta: odd}, metav1.CreateOptions{})
	s.Must(err)
	defer func() { s.Must(roles.Delete(s.Context(), odd.Name, metav1.DeleteOptions{})) }()
	for _, output := range []string{"text", "json"} {
		printed := s.Command("trace", oldAddress, "-o", output).Stdout
		s.WantText(printed, `a\u001b[2J\u009b\u202e`, ".metadata.annotations.note")
		if strings.ContainsFunc(printed, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%s: %q", output, printed)
		}
	}
}

func TestAnOperandIsAnAddressOrANode(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"10.0.0.1": "10.0.0.1", "010.0.0.001": "10.0.0.1", "::ffff:10.0.0.1": "10.0.0.1", "[FD00::01]": "fd00::1", "fe80::1%eth0": "fe80::1",
		"worker-1": "node worker-1", "node/worker-1": "node worker-1", "node/10.0.0.1": "node 10.0.0.1", "12": "node 12",
		"": "bad", "10.0.0.256": "bad", "10.0.0": "bad", "10.0.0.1:6443": "bad", "10.0.0.9/24": "10.0.0.0/24", "fd00::/64": "fd00::/64", "10.0.0.0/33": "bad", "[fd00::1]:80": "bad", "worker-*": "bad",
	} {
		operand, err := trace.ParseOperand(text)
		got := operand.Address.String()
		switch {
		case err != nil:
			got = "bad"
		case operand.Range.IsValid():
			got = operand.Range.String()
		case operand.Node != "":
			got = "node " + operand.Node
		}
		checktest.WantEqual(t, text, got, want)
	}
}
