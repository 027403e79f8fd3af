package tenantnet_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const earlierEntry = "amber tenant-entry-stale manual invalid"

func TestTenantEntryOfAnEarlierNodeGivesNoLabel(t *testing.T) {
	t.Parallel()
	otherRange := checktest.With(tenantWorker(2), func(n *lab.Node) { n.PodCIDRs = []string{"10.244.80.0/22"} })
	for name, test := range map[string]struct {
		before  func(scene)
		rebuilt lab.Node
		vtepIP  string
	}{
		"another pod range, before any run": {func(scene) {}, otherRange, "10.244.80.0"},
		"the same pod range":                {func(s scene) { s.Run() }, tenantWorker(2), "10.244.8.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := amberScene(t)
			test.before(s)
			s.Reregister(test.rebuilt)
			s.wantNoPatch(s.Run().Want(report.StatusAttention, earlierEntry))
			s.wantQuiet(report.StatusAttention, earlierEntry)

			// Its agent publishes, and fails to set the label.
			s.put(checktest.With(tenantAmber(), func(t *tenantObject) {
				t.Spec.Nodes[1].VtepIP = test.vtepIP
				t.Spec.Nodes[1].VtepMAC = "02:00:00:00:01:02"
			}))
			s.Run().Want(report.StatusRepaired, "w2 tenant-label-missing fixed")
		})
	}
}

func TestTenantGivesNoLabelWhileTheLedgerCannotTellWhoseEntryItIs(t *testing.T) {
	t.Parallel()
	const entries = "tenant-entries.json"
	damage := func(data map[string]string) { data[entries] = data[entries][:20] }
	fill := func(data map[string]string) {
		delete(data, entries)
		data["later.json"] = `{"w2": "` + strings.Repeat("x", 990<<10) + `"}`
	}
	for name, test := range map[string]struct {
		edit    func(data map[string]string)
		status  report.Status
		finding string
	}{
		"a damaged shard": {damage, report.StatusFailed, "w2 tenant-label-missing deferred waiting"},
		"a full shard":    {fill, report.StatusAttention, "w2 tenant-label-missing manual ledger-full"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := amberScene(t)
			s.Run()
			s.EditShard(entries, "w2", test.edit)
			s.Reregister(tenantWorker(2))
			s.wantNoPatch(s.Run().Want(test.status, test.finding))
		})
	}
}

func TestTenantTakesBackALabelThatNodemendGaveFromAnEarlierEntry(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Reregister(checktest.With(tenantWorker(2), func(n *lab.Node) { n.PodCIDRs = []string{"10.244.80.0/22"} }))
	s.Must(s.Cluster.EditNodeAs(s.Context(), "nodemend", "w2", func(n *corev1.Node) { n.Labels[tenantAmberLabel] = "Enabled" }))
	s.Run().Want(report.StatusAttention, earlierEntry, "w2 tenant-label-left-over fixed")
	s.WantNode("w2", tenantWorker(2).Labels)
}

func TestTenantLabelsANodeThatRegisteredAgainWithoutAReboot(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Run()
	boot := s.Node("w2").Status.NodeInfo.BootID
	s.Reregister(tenantWorker(2))
	s.Must(s.Cluster.EditNodeStatus(s.Context(), "w2", func(status *corev1.NodeStatus) { status.NodeInfo.BootID = boot }))
	s.Run().Want(report.StatusRepaired, "w2 tenant-label-missing fixed")
}
