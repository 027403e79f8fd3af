package nodeaddr_test

import (
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	oldIP, newIP = "10.0.0.1", "10.0.0.2"

	unselected   = " unselected-stale-pod manual report-only"
	inDoubt      = " maybe-stale-env manual report-only"
	leftOver     = " address-left-over manual report-only"
	nodeLeftOver = "n1 address-left-over manual report-only"
)

var readsHostIP = map[string]string{"HOST_IP": "status.hostIP"}

type scene struct{ *checktest.Scene }

func newScene(t *testing.T, objects ...lab.Object) scene {
	t.Helper()
	s := scene{checktest.New(t, objects...)}
	s.Enable(report.CheckPodIP, report.CheckNodeAddress)
	return s
}

// examined is a scene that one run has found clean.
func examined(t *testing.T, objects ...lab.Object) scene {
	t.Helper()
	s := newScene(t, objects...)
	s.wantClean()
	return s
}

// agent is a hostNetwork pod on n1 that nothing selects.
func agent(name string, ips ...string) lab.Pod {
	return lab.Pod{Name: name + "-1", Node: "n1", IPs: ips, Owner: lab.DaemonSet(name), Unlabelled: true}
}

// client is a pod on n1, off the host network, that reads its node's address.
func client(name string) lab.Pod {
	return checktest.With(agent(name, "10.244.0.5"), func(p *lab.Pod) { p.PodNetwork, p.DownwardEnv = true, readsHostIP })
}

// move gives n1 these addresses.
func (s scene) move(addresses ...string) {
	s.Helper()
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", addresses...))
}

func (s scene) annotate(key, value string) {
	s.Helper()
	s.EditNode("n1", func(n *corev1.Node) {
		if n.Annotations == nil {
			n.Annotations = map[string]string{}
		}
		n.Annotations[key] = value
	})
}

func (s scene) deletePod(name string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().Pods("default").Delete(s.Context(), name, checktest.DeleteNow))
}

func (s scene) wantClean(args ...string) checktest.Result {
	s.Helper()
	return s.Run(args...).Want(report.StatusClean)
}

func (s scene) wantOpen(findings ...string) checktest.Result {
	s.Helper()
	return s.Run().Want(report.StatusAttention, findings...)
}

// runWithoutCheck is a run of pod-ip alone.
func (s scene) runWithoutCheck() checktest.Result {
	s.Helper()
	flags := s.Flags
	defer func() { s.Flags = flags }()
	s.Flags = []string{"--kubeconfig", s.Cluster.Kubeconfig, "--checks=pod-ip"}
	return s.Run()
}

// workloads returns the flag that loads a policy with these lines under "workloads".
func (s scene) workloads(lines ...string) string {
	s.Helper()
	text := "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\nworkloads:\n  " + strings.Join(lines, "\n  ") + "\n"
	return "--policy=" + s.WriteFile("policy.yaml", text)
}

// paste loads the lines that the hints end with.
func (s scene) paste(findings []report.Finding) string {
	s.Helper()
	var lines []string
	for _, finding := range findings {
		_, line, _ := strings.Cut(finding.Hint, ": - {")
		lines = append(lines, "- {"+line)
	}
	return s.workloads(lines...)
}

// dismiss does what the kubectl command at the end of the hint would.
func (s scene) dismiss(finding report.Finding) {
	s.Helper()
	_, command, found := strings.Cut(finding.Hint, "kubectl annotate node ")
	if !found {
		s.Fatalf("no command in the hint %q", finding.Hint)
	}
	node, pairs, _ := strings.Cut(command, " --overwrite ")
	s.EditNode(node, func(n *corev1.Node) {
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value)
		}
	})
}

// ownLists returns the field selectors of the lists of pods that have no label selector, as pod-ip's do.
func (s scene) ownLists(result checktest.Result) (selectors []string) {
	s.Helper()
	for _, request := range result.Requests.On("pods") {
		uri, err := url.Parse(request.URI)
		s.Must(err)
		if request.Verb == lab.List && !uri.Query().Has("labelSelector") {
			selectors = append(selectors, uri.Query().Get("fieldSelector"))
		}
	}
	return selectors
}
