package nodemeta_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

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

const leftOff = "n1 not-restored manual left-off"

// needsPerson is what the run asks a person to decide on.
func needsPerson(r checktest.Result) (text string) {
	for _, f := range r.Findings {
		if f.Code == report.CodeNotRestored {
			text += f.Message
		}
	}
	return text
}

// notRestored is what the incidents say was left off.
func notRestored(r checktest.Result) (text string) {
	for _, one := range r.Incidents {
		text += strings.Join(slices.Concat(one.LeftKeys, one.Notes), "\n")
	}
	return text
}

// dismiss runs the command that ends the hint of not-restored.
func dismiss(s *checktest.Scene, r checktest.Result) {
	s.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.CodeNotRestored })
	_, command, _ := strings.Cut(r.Findings[i].Hint, "run nodemend ")
	out := s.Command(strings.Fields(strings.ReplaceAll(command, "'", ""))...)
	checktest.WantEqual(s, "exit of "+command+out.Stderr, out.Exit, job.ExitOK)
}

type keyFate int

const (
	restored keyFate = iota
	named
	forPerson
	silent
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
		{"kubectl-annotate", "annotation node.longhorn.io/default-disks-config", restored},
		{"kubectl-annotate", "annotation projectcalico.org/RouteReflectorClusterID", restored},
		{"kubectl-annotate", "annotation cluster-autoscaler.kubernetes.io/scale-down-disabled", restored},
		{"kubectl-annotate", "annotation node.machine.sapcloud.io/trigger-deletion-by-mcm", forPerson},
		{"kubectl-client-side-apply", "annotation kubectl.kubernetes.io/last-applied-configuration", silent},
		{"acme-driver-operator", "annotation acme.example/state", named},
		{"unknown", "annotation of-nobody", named},
		{"unknown", "label of-nobody", restored},
		{"kubectl-label", "label nvidia.com/gpu.deploy.toolkit", forPerson},
		{"cloud-controller-manager", "taint of-a-cloud", named},
		{"kustomize-controller", "label anything.cattle.io/of-a-person", restored},
		{"kubectl-taint", "taint anything.cattle.io/of-a-person", restored},
		{"kubectl-label", "label katacontainers.io/kata-runtime", forPerson},
		{"kubectl-taint", "taint node.dell.com/drain", forPerson},
		{"kubectl-taint", "taint node.kubernetes.io/out-of-service", forPerson},
		{"manager", "taint remediation.medik8s.io/fence-agents-remediation", named},
		{"kubectl-label", "label topology.csi.vmware.com/k8s-zone", forPerson},
		{"acme-driver-operator", "label acme.example/driver-ready", named},
		{"acme-fencer", "taint acme.example/fenced", named},
		{"kubelet", "label from-the-kubelets-flags", named},
		{"k3s", "label from-the-k3s-config", named},
		{"rke2", "label from-the-rke2-config", named},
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
		r := s.Run()
		if rebuild == 0 {
			dismiss(s, r.Want(report.StatusAttention, checktest.LostFixed, leftOff))
			s.Run().Want(report.StatusClean).WantIncidents("n1 rebuilt closed")
		} else {
			r.Want(report.StatusRepaired, checktest.LostFixed).WantIncidents("n1 rebuilt closed")
		}
		has := keysOn(s.Node("n1"))
		for _, row := range rows {
			isNamed := strings.Contains(notRestored(r), row.key)
			checktest.WantEqual(t, row.key+" needs a person", strings.Contains(needsPerson(r), row.key), row.want == forPerson && rebuild == 0)
			if has[row.key] != (row.want == restored) || isNamed != (row.want == named && rebuild == 0) {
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
	write(s, "acme-agent", "taint passing")
	s.Run().Want(report.StatusClean)
	write(s, "kubectl-taint", "taint with-a-removal")
	editTaints(s, "acme-agent", func(taints []corev1.Taint) []corev1.Taint {
		return slices.DeleteFunc(taints, func(taint corev1.Taint) bool { return taint.Key == "passing" })
	})
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.WantText(notRestored(s.Run().Want(report.StatusRepaired, checktest.LostFixed)), "taint alone")
	s.WantText(s.Command("history", "n1").Stdout, "the program acme-agent")
	s.WantNode("n1", nil, "before-the-first-run=x:NoSchedule", "in-the-same-minute=x:NoSchedule", "with-a-removal=x:NoSchedule")
}

func editTaints(s *checktest.Scene, manager string, edit func([]corev1.Taint) []corev1.Taint) {
	s.Helper()
	s.Must(s.Cluster.EditNodeAs(s.Context(), manager, "n1", func(n *corev1.Node) { n.Spec.Taints = edit(n.Spec.Taints) }))
}

func addTaints(s *checktest.Scene, manager string, added ...corev1.Taint) {
	s.Helper()
	editTaints(s, manager, func(taints []corev1.Taint) []corev1.Taint { return append(taints, added...) })
}

func evicting(name string) corev1.Taint {
	return corev1.Taint{Key: name, Effect: corev1.TaintEffectNoExecute}
}

func TestWhatANodeRegisteredWithIsLeftToItsNextRegistration(t *testing.T) {
	t.Parallel()
	configured := checktest.With(checktest.BareNode, func(n *lab.Node) {
		n.Registered = lab.Registration{
			Labels: checktest.Labels{"flag": "x", "changed": "x"},
			Taints: []corev1.Taint{evicting("evicts"), checktest.NoSchedule("repels", "x")},
		}
	})
	s := checktest.NewWithRecordedNode(t, configured)
	s.EditNode("n1", func(n *corev1.Node) { n.Labels["changed"] = "by-hand" })
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.WantText(notRestored(s.Run().Want(report.StatusRepaired, checktest.LostFixed)), "label flag", "taint evicts", "taint repels")
	s.WantText(s.Command("history", "n1").Stdout, "the node had registered with it")
	s.WantNode("n1", checktest.Labels{"changed": "by-hand"})

	// In a real cluster, the control plane has touched the taints before any run sees them.
	s.Reregister(configured)
	addTaints(s, "kube-controller-manager", checktest.NoSchedule(corev1.TaintNodeMemoryPressure, ""))
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.WantText(notRestored(s.Run().Want(report.StatusClean)), "taint evicts", "taint repels")

	addTaints(s, "kubectl-taint", checktest.NoSchedule("repels", "x"))
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", nil, "repels=x:NoSchedule")
}

func TestNoTaintEvictsOnAGuessAndNoneOutlastsItsOutage(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	addTaints(s, "kubectl-taint", evicting("known"), checktest.NoSchedule("known", ""))
	s.Run().Want(report.StatusClean)
	addTaints(s, "acme-agent", evicting("guessed"))
	write(s, "kubectl-taint", "taint harmless")
	s.Run().Want(report.StatusClean)
	write(s, "acme-fencer", "taint fenced")
	addTaints(s, "kube-controller-manager", evicting(corev1.TaintNodeUnreachable))
	s.Run().Want(report.StatusClean)
	editTaints(s, "kube-controller-manager", func(taints []corev1.Taint) []corev1.Taint { return taints[:len(taints)-1] })
	s.Run().Want(report.StatusClean)

	s.Reregister(checktest.BareNode)
	r := s.Run().Want(report.StatusAttention, checktest.LostFixed, leftOff)
	s.WantText(needsPerson(r), "guessed:NoExecute (it evicts pods")
	s.WantText(notRestored(r), "fenced:NoSchedule")
	s.WantText(s.Command("history", "n1").Stdout, "it came while the node was down")
	s.WantNode("n1", nil, "harmless=x:NoSchedule", "known:NoExecute", "known:NoSchedule")
}

func TestOptOutsComeBackButNoLostAddressAndNoCutValue(t *testing.T) {
	t.Parallel()
	optOuts := checktest.Labels{"nvidia.com/gpu.deploy.driver": "false", "plan.upgrade.cattle.io/k3s": "disabled"}
	at := func(addresses ...string) lab.Node {
		return checktest.With(checktest.BareNode, func(n *lab.Node) { n.Internal = addresses })
	}
	s := checktest.NewWithRecordedNode(t, checktest.With(at("10.0.0.1", "fd00::1"), func(n *lab.Node) {
		n.Labels = optOuts
		n.Annotations = checktest.Labels{"lost": "https://10.0.0.1:443", "held": "fd00::1", "gateway": "10.0.0.10", "long": strings.Repeat("x", 9000)}
	}))
	for range 2 {
		s.Reregister(at("10.0.0.2", "fd00::1"))
		r := s.Run().Want(report.StatusAttention, checktest.LostFixed, leftOff)
		s.WantText(needsPerson(r), "annotation lost (it holds 10.0.0.1", "annotation long (only its name")
		s.WantNode("n1", optOuts)
		checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, checktest.Labels{"held": "fd00::1", "gateway": "10.0.0.10"})
	}
}

func TestAToolCanApplyAnotherValueAfterARestore(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	apply := func(value string) {
		values := checktest.Labels{"acme.example/tier": value}
		taint := applycorev1.Taint().WithKey("tier").WithValue(value).WithEffect(corev1.TaintEffectNoSchedule)
		node := applycorev1.Node("n1").WithLabels(values).WithAnnotations(values).WithSpec(applycorev1.NodeSpec().WithTaints(taint))
		_, err := s.Cluster.Admin.CoreV1().Nodes().Apply(s.Context(), node, metav1.ApplyOptions{FieldManager: "kustomize-controller"})
		s.Must(err)
	}
	apply("gold")
	s.Run().Want(report.StatusClean)
	for range 2 {
		s.Reregister(checktest.BareNode)
		s.Run().Want(report.StatusRepaired, checktest.LostFixed)
		s.WantNode("n1", checktest.Labels{"acme.example/tier": "gold"}, "tier=gold:NoSchedule")
		checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, checktest.Labels{"acme.example/tier": "gold"})
		s.WantOnlyLeaseWrites(s.Run().Want(report.StatusClean).Requests)
	}
	apply("tin")
	s.WantNode("n1", checktest.Labels{"acme.example/tier": "tin"}, "tier=tin:NoSchedule")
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
	s.Must(s.Cluster.EditNodeAs(s.Context(), "acme-operator", "n1", func(n *corev1.Node) { n.Annotations["acme.example/note"] = "a-private-value" }))
	s.Run().Want(report.StatusClean)
	for _, shard := range s.LedgerData() {
		checktest.WantEqual(t, "the ledger has an annotation's value", strings.Contains(shard["nodes.json"], "a-private-value"), false)
	}

	s.DeleteNode("n1")
	s.Run().Want(report.StatusClean)
	s.Add(checktest.BareNode)
	s.WantText(notRestored(s.Run("--dry-run")), "acme.example/wanted")
	r := s.Run().Want(report.StatusAttention, leftOff)
	s.WantText(notRestored(r), "acme.example/wanted", "acme.example/note")
	checktest.WantEqual(t, "the summary has an annotation's value", strings.Contains(r.Stdout, "a-private-value"), false)
	dismiss(s, r)
	s.Run().Want(report.StatusClean)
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
	s.WantText(notRestored(s.Run().Want(report.StatusClean)), "label temporary", "remember.ignore")
}

func TestACordonAndTheTaintsOfADrainAreNamed(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	write(s, "kubectl-taint", "taint maintenance")
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.WantText(notRestored(s.Run().Want(report.StatusRepaired, checktest.LostFixed)), "the cordon", "remember.cordon", "taint maintenance", "drain")
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestAKeyThatTheNewNodeOrARuleHasIsNotNamed(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	s.Flags = append(s.Flags, s.Policy(`[{nodes: n1, labels: {anything.cattle.io/ruled: x}, annotations: {owner: x}}]`), "--brake=off")
	write(s, "acme-operator", "label acme.example/ready")
	s.Run().Want(report.StatusRepaired, checktest.DriftFixed)
	s.Reregister(lab.Node{Name: "n1", SystemUUID: checktest.BareNode.SystemUUID, Labels: checktest.Labels{"acme.example/ready": "y"}})
	checktest.WantEqual(t, "what is named", notRestored(s.Run().Want(report.StatusRepaired, checktest.DriftFixed)), "")
}
