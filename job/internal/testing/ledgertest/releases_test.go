package ledgertest_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
	"github.com/nodemend/nodemend/report"
)

func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }

// releases have each stored a ledger-RELEASE.yaml and a notes-RELEASE.json, from the same scene.
var releases = []string{"0d38d1d", "fca963d"}

func TestStoredNotesAndCountsOpenWhole(t *testing.T) {
	t.Parallel()
	ledgertest.OpensWhole[map[ledger.Section]int](t, "counts")
	for stored := range strings.Lines(checktest.ReadAll(t, "notes-*.json")) {
		var notes ledger.Notes
		if err := json.Unmarshal([]byte(stored), &notes); err != nil {
			t.Fatal(err)
		}
		again, err := json.Marshal(notes)
		if err != nil {
			t.Fatal(err)
		}
		checktest.WantEqual(t, "notes", string(again), strings.TrimSpace(stored))
	}
}

func TestNodesAreRestoredFromTheLedgerOfEachRelease(t *testing.T) {
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			s := newSceneOfRebuiltNodes(t)
			installLedger(s, release)
			status := s.Command("status")
			s.WantText(status.Stdout, "attention", "ownerless", "agent-1")
			wantRestored(s, s.Run().WantExit(job.ExitOK), release)
		})
	}
}

func TestNodesAreRestoredFromAStoredBackup(t *testing.T) {
	t.Parallel()
	s := newSceneOfRebuiltNodes(t)
	wantRestored(s, s.Run("restore", "--all", "--from-file=backup-fca963d.json", "--output=json").WantExit(job.ExitOK), "fca963d")
}

// rebuiltNodes are named for what they were when their records were stored.
var rebuiltNodes = []string{"living", "departed", "replaced"}

// newSceneOfRebuiltNodes has the machines of rebuiltNodes, registered again without their keys.
func newSceneOfRebuiltNodes(t *testing.T) *checktest.Scene {
	s := checktest.New(t)
	for _, name := range rebuiltNodes {
		s.Add(lab.Node{Name: name, SystemUUID: "uuid-of-" + name})
	}
	return s
}

func installLedger(s *checktest.Scene, release string) {
	var shards []corev1.ConfigMap
	s.Must(yaml.Unmarshal([]byte(checktest.ReadAll(s.T, "ledger-"+release+".yaml")), &shards))
	for _, shard := range shards {
		_, err := s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).Create(s.Context(), &shard, metav1.CreateOptions{})
		s.Must(err)
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Name:        "nodemend",
		Annotations: map[string]string{"nodemend.io/notes": checktest.ReadAll(s.T, "notes-"+release+".json")},
	}}
	_, err := s.Cluster.Admin.CoordinationV1().Leases(lab.Namespace).Create(s.Context(), lease, metav1.CreateOptions{})
	s.Must(err)
}

// wantRestored allows for the label "tier", which the kubelet had set. 0d38d1d stored no writers,
// so there it comes back. fca963d stored the kubelet, so there it is left to the new registration.
func wantRestored(s *checktest.Scene, r checktest.Result, release string) {
	s.Helper()
	checktest.WantEqual(s, "errors", r.Errors, nil)
	const taint = "edge:PreferNoSchedule"
	writerUnknown := release == "0d38d1d"
	for _, name := range rebuiltNodes {
		labels := checktest.Labels{}
		if name == "living" {
			labels["rack"] = "r1"
		}
		if writerUnknown {
			labels["tier"] = "tin"
		}
		s.WantNode(name, labels, taint)
		isNamed := slices.ContainsFunc(r.Incidents, func(i report.Incident) bool {
			return i.Node == name && i.Kind == report.IncidentRebuilt && slices.Contains(i.LeftKeys, "label tier")
		})
		checktest.WantEqual(s, "the incident of "+name+" names tier", isNamed, !writerUnknown)
	}
	checktest.WantEqual(s, "annotation", s.Node("living").Annotations["note"], "kept")
}
