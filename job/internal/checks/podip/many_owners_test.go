package podip_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// Past ten owners, one list serves a namespace, and past ten namespaces all of them.
func TestOwnersThatShareAListAreEachPacedAndHealed(t *testing.T) {
	t.Parallel()
	const owners = 12
	for _, namespaces := range []int{2, owners} {
		t.Run(fmt.Sprint(namespaces, " namespaces"), func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.NodeAt("n1", "10.0.1.1"), checktest.NodeAt("n2", "10.0.1.2"))
			for i := range owners {
				owner := lab.DaemonSet(fmt.Sprint("agent-", i)).In(fmt.Sprint("team-", i%namespaces))
				s.Add(checktest.StalePods(owner, 2)...)
			}
			kubelet := s.StartKubelet(lab.Behaviour{NoReplacements: true})
			checktest.WantEqual(t, "fixed without replacements", s.Run("--timeout=3s").Counts.Fixed, owners)

			kubelet.Set(lab.Behaviour{})
			checktest.WantEqual(t, "counts", s.Run().Counts, report.Counts{Found: owners, Fixed: owners})
		})
	}
}
