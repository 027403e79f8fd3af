package podip

import (
	"fmt"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxSuspectWarnings keeps the summary short after a whole cluster has rebooted onto new addresses.
const maxSuspectWarnings = 20

// suspectWarnings name the pods in doubt. Without proof they are kept.
func suspectWarnings(suspects []judgedPod) (warnings []report.Notice) {
	named := min(len(suspects), maxSuspectWarnings)
	for _, s := range suspects[:named] {
		message := fmt.Sprintf("Pod %s/%s was kept, but %s; %s; %s", s.pod.Namespace, s.pod.Name, s.why(), s.howToCheck(), s.whatToDo())
		warnings = append(warnings, report.Notice{Code: report.NoticeMaybeStaleEnv, Message: message})
	}
	if more := len(suspects) - named; more > 0 {
		message := fmt.Sprintf("%d more pods may hold an old address; nodemend plan --nodes NAME names those of one node", more)
		warnings = append(warnings, report.Notice{Code: report.NoticeMaybeStaleEnv, Message: message})
	}
	return warnings
}

func (s judgedPod) why() string {
	container := s.Reader.Container
	if len(s.Lost) == 0 {
		return fmt.Sprintf("the ledger has lost the addresses that node %s had when its container %s started", s.node.Name, container)
	}
	return fmt.Sprintf("its container %s may have taken %s, which node %s no longer has", container, s.Lost.Join(" or "), s.node.Name)
}

func (s judgedPod) howToCheck() string {
	reader := s.Reader
	if reader.Init {
		return "check that the init container used " + address.Of(s.node).String() +
			text.Command(", as with: kubectl -n %s logs %s -c %s", s.pod.Namespace, s.pod.Name, reader.Container)
	}
	return "check that it has " + address.Of(s.node).String() +
		text.Command(" with: kubectl -n %s exec %s -c %s -- env", s.pod.Namespace, s.pod.Name, reader.Container)
}

func (s judgedPod) whatToDo() string {
	if s.pod.Mirror {
		return "if not, or to end this warning, " + check.RestartStaticPod
	}
	return text.Command("if not, or to end this warning, select it with restart: on-move, or recreate it: kubectl -n %s delete pod %s", s.pod.Namespace, s.pod.Name)
}
