package podip

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// checkedAnnotation holds the addresses that a person has seen in a pod which was in doubt.
const checkedAnnotation = "nodemend.io/checked-addresses"

// isChecked lapses when the node loses one of those addresses.
func (s judgedPod) isChecked(annotation string) bool {
	for checked := range strings.SplitSeq(annotation, ",") {
		if !address.Of(s.node).Has(address.Parse(checked)) {
			return false
		}
	}
	return true
}

// doubt is the finding on a pod that is kept for lack of proof.
func (s judgedPod) doubt() report.Finding {
	finding := check.About(s.pod.Ref(), report.CheckPodIP, report.CodeMaybeStaleEnv, s.pod.Node, s.why())
	finding.Workload = s.pod.Workload()
	hint := fmt.Sprintf("%s; if not, %s; if so, %s", s.howToCheck(), cmp.Or(s.choice.PeerRemedy, s.howToRecreate()), s.howToDismiss())
	return check.Manual(report.ReasonReportOnly, hint).On(finding)
}

func (s judgedPod) why() string {
	container := s.Reader.Container
	if len(s.Lost) == 0 {
		return fmt.Sprintf("the ledger has lost the addresses that node %s had when container %s started", s.node.Name, container)
	}
	return fmt.Sprintf("container %s may have taken %s, which node %s no longer has", container, s.Lost.Join(" or "), s.node.Name)
}

func (s judgedPod) howToCheck() string {
	current := address.Of(s.node).Firsts().String()
	if s.Reader.Init {
		return "check that the init container used " + current +
			text.Command(", as with: kubectl -n %s logs %s -c %s", s.pod.Namespace, s.pod.Name, s.Reader.Container)
	}
	return "check that it has " + current +
		text.Command(" with: kubectl -n %s exec %s -c %s -- env", s.pod.Namespace, s.pod.Name, s.Reader.Container)
}

func (s judgedPod) howToRecreate() string {
	if s.pod.Mirror {
		return check.RestartStaticPod
	}
	return text.Command("recreate it: kubectl -n %s delete pod %s", s.pod.Namespace, s.pod.Name)
}

func (s judgedPod) howToDismiss() string {
	annotation := checkedAnnotation + "=" + address.Of(s.node).Firsts().Join(",")
	return text.Command("dismiss this: kubectl -n %s annotate --overwrite pod %s %s", s.pod.Namespace, s.pod.Name, annotation)
}
