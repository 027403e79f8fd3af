package nodemeta_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// write has the manager set keys on n1. Each is "label NAME", "annotation NAME" or "taint NAME".
func write(s *checktest.Scene, manager string, keys ...string) {
	s.Helper()
	s.Must(s.Cluster.EditNodeAs(s.Context(), manager, "n1", func(n *corev1.Node) {
		for _, key := range keys {
			switch field, name, _ := strings.Cut(key, " "); field {
			case "label":
				n.Labels = withKey(n.Labels, name)
			case "annotation":
				n.Annotations = withKey(n.Annotations, name)
			default:
				n.Spec.Taints = append(n.Spec.Taints, checktest.NoSchedule(name, "x"))
			}
		}
	}))
}

func withKey(values checktest.Labels, name string) checktest.Labels {
	if values == nil {
		values = checktest.Labels{}
	}
	values[name] = "x"
	return values
}

func keysOn(node *corev1.Node) (keys map[string]bool) {
	keys = map[string]bool{}
	for name := range node.Labels {
		keys["label "+name] = true
	}
	for name := range node.Annotations {
		keys["annotation "+name] = true
	}
	for _, taint := range node.Spec.Taints {
		keys["taint "+taint.Key] = true
	}
	return keys
}

func notRestored(r checktest.Result) (text string) {
	for _, warning := range r.Warnings {
		if warning.Code == report.NoticeNotRestored {
			text += warning.Message
		}
	}
	return text
}

type keyFate int

const (
	restored keyFate = iota
	named
	silent
	// leftOff may be named or not.
	leftOff
)

func TestWhoWroteAKeyDecidesWhetherItComesBack(t *testing.T) {
	t.Parallel()
	rows := []struct {
		manager, key string
		want         keyFate
	}{
		{"kubectl-taint", "taint nvidia.com/gpu", restored},
		{"kubectl-label", "label nvidia.com/mig.config", restored},
		{"oc", "label cluster.ocs.openshift.io/openshift-storage", restored},
		{"oc", "taint node.ocs.openshift.io/storage", restored},
		{"kubectl-label", "label svccontroller.k3s.cattle.io/enablelb", restored},
		{"kubectl-label", "label node.kubernetes.io/exclude-from-external-load-balancers", restored},
		{"kubectl-label", "label node.longhorn.io/create-default-disk", restored},
		{"kubectl-annotate", "annotation node.longhorn.io/default-disks-config", named},
		{"kustomize-controller", "label anything.cattle.io/of-a-person", restored},
		{"kubectl-taint", "taint anything.cattle.io/of-a-person", restored},
		{"kubectl-label", "label katacontainers.io/kata-runtime", named},
		{"kubectl-taint", "taint node.dell.com/drain", named},
		{"kubectl-taint", "taint node.kubernetes.io/out-of-service", named},
		{"manager", "taint remediation.medik8s.io/fence-agents-remediation", named},
		{"kubectl-label", "label topology.csi.vmware.com/k8s-zone", leftOff},
		{"acme-driver-operator", "label acme.example/driver-ready", named},
		{"acme-fencer", "taint acme.example/fenced", named},
		{"kubelet", "label from-the-kubelets-flags", restored},
		{"kubelet", "label kubernetes.io/os", silent},
		{"kube-controller-manager", "taint node.kubernetes.io/memory-pressure", silent},
		{"nfd-master", "label feature.node.kubernetes.io/cpu-model.id", silent},
	}
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	for _, row := range rows {
		write(s, row.manager, row.key)
		if strings.HasPrefix(row.key, "taint") {
			s.Run().Want(report.StatusClean)
		}
	}
	s.Run().Want(report.StatusClean)

	for rebuild := range 3 {
		s.Reregister(checktest.BareNode)
		warning := notRestored(s.Run().Want(report.StatusRepaired, checktest.LostFixed))
		has := keysOn(s.Node("n1"))
		for _, row := range rows {
			isNamed := strings.Contains(warning, row.key)
			if has[row.key] != (row.want == restored) || row.want != leftOff && isNamed != (row.want == named && rebuild == 0) {
				t.Errorf("rebuild %d: %s of %s is back: %v, named: %v", rebuild, row.key, row.manager, has[row.key], isNamed)
			}
		}
		next := s.Run().Want(report.StatusClean)
		checktest.WantEqual(t, "what the next run names", notRestored(next), "")
		s.WantOnlyLeaseWrites(next.Requests)
	}
}

func TestATaintIsNotAscribedToWhoeverTouchedTheListLast(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	write(s, "kubectl-taint", "taint before-the-first-run", "taint starting")
	s.Must(s.Cluster.EditNodeAs(s.Context(), "acme-agent", "n1", func(n *corev1.Node) { n.Spec.Taints = n.Spec.Taints[:1] }))
	s.Run().Want(report.StatusClean)
	write(s, "kubectl-taint", "taint in-the-same-minute")
	write(s, "acme-agent", "taint acme.example/agent-not-ready")
	s.Run().Want(report.StatusClean)
	write(s, "acme-agent", "taint alone")
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed).WantNotice(report.NoticeNotRestored, "taint alone", "acme-agent")
	s.WantNode("n1", nil, "before-the-first-run=x:NoSchedule", "in-the-same-minute=x:NoSchedule")
}

func TestAToolThatSharesAKeyWins(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	write(s, "acme-operator", "label shared")
	s.Run().Want(report.StatusClean)
	s.Must(s.Cluster.Apply(s.Context(), "{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {shared: x}}}"))
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
}

func TestWhatWasLeftOffComesBackOnRequest(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	write(s, "acme-operator", "label acme.example/wanted", "label acme.example/other", "annotation acme.example/note")
	write(s, "kubectl-taint", "taint node.kubernetes.io/out-of-service")
	s.EditNode("n1", func(n *corev1.Node) { n.Annotations["acme.example/note"] = "a-private-value" })
	s.Run().Want(report.StatusClean)
	for _, shard := range s.LedgerData() {
		checktest.WantEqual(t, "the ledger has an annotation's value", strings.Contains(shard["nodes.json"], "a-private-value"), false)
	}

	s.DeleteNode("n1")
	s.Run().Want(report.StatusClean)
	s.Add(checktest.BareNode)
	s.Run("--dry-run").WantNotice(report.NoticeNotRestored, "acme.example/wanted")
	s.Run("--until-clean").Want(report.StatusClean).WantNotice(report.NoticeNotRestored, "acme.example/wanted", "acme.example/note", "remember.include")
	s.WantText(s.Command("history", "n1").Stdout, "not-restored", "acme.example/other")
	s.Run("restore", "n1", "-o", "json").Want(report.StatusClean).WantExit(job.ExitOK).WantNotice(report.NoticeNothingToRestore, "acme.example/wanted", "remember.include")

	s.Reregister(checktest.BareNode)
	s.Flags = append(s.Flags, remember(s, `{include: ["*wanted", "node.kubernetes.io/*"]}`))
	checktest.WantEqual(t, "what is named again", notRestored(s.Run().Want(report.StatusClean)), "")
	s.Run("restore", "n1", "-o", "json").Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.Labels{"acme.example/wanted": "x"})
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
}

func TestIgnoreOverrulesAPersonAndTheKeyIsNamed(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	s.Flags = append(s.Flags, remember(s, `{ignore: ["temp*"]}`))
	write(s, "kubectl-label", "label temporary")
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusClean).WantNotice(report.NoticeNotRestored, "label temporary", "remember.ignore")
}

func TestACordonAndTheTaintsOfADrainAreNamed(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	write(s, "kubectl-taint", "taint maintenance")
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed).WantNotice(report.NoticeNotRestored, "the cordon", "remember.cordon", "taint maintenance", "drain")
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestAKeyThatTheNewNodeOrARuleHasIsNotNamed(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	s.Flags = append(s.Flags, s.Policy(`[{nodes: n1, labels: {anything.cattle.io/ruled: x}, annotations: {owner: x}}]`))
	write(s, "acme-operator", "label acme.example/ready")
	s.Run().Want(report.StatusRepaired, checktest.DriftFixed)
	s.Reregister(lab.Node{Name: "n1", SystemUUID: checktest.BareNode.SystemUUID, Labels: checktest.Labels{"acme.example/ready": "y"}})
	checktest.WantEqual(t, "what is named", notRestored(s.Run().Want(report.StatusRepaired, checktest.DriftFixed)), "")
}
