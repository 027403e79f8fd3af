package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestAnIntentIsSavedBeforeItsWrite(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	pods, err := s.Cluster.Pods(s.Context(), "")
	s.Must(err)
	wantStored := func(text string) lab.Fault {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if stored := fmt.Sprint(s.LedgerData()); !strings.Contains(stored, text) {
				t.Errorf("%s %s was sent while the ledger lacked %s:\n%s", r.Method, r.URL.Path, text, stored)
			}
			next.ServeHTTP(w, r)
		}
	}
	policy := s.Policy(checktest.GoldRule)

	s.Intercept(checktest.On(http.MethodPost, "/configmaps", lab.Refuse(http.StatusForbidden)))
	r := s.Run(policy).Want(report.StatusFailed, "n1 metadata-drift deferred waiting", "p stale-pod-ip deferred waiting").WantNotice(report.NoticeForbidden, "ledger cannot be saved")
	s.WantOnlyLeaseWrites(r.Requests)

	s.Intercept(func(next http.Handler) http.Handler {
		return checktest.On(http.MethodPatch, "/n1", wantStored(`"intent":{"claims":{"label:tier"`))(checktest.On(http.MethodPost, "/eviction", wantStored(string(pods[0].UID)))(next))
	})
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed, "p stale-pod-ip fixed")
}

func TestADamagedOrNewerShardIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		edit func(map[string]string)
		says string
	}{
		"cut short":    {func(d map[string]string) { d["nodes.json"] = d["nodes.json"][:20] }, "damaged"},
		"wrong type":   {func(d map[string]string) { d["nodes.json"] = `{"n1": {"kept": 7}}` }, "damaged"},
		"no format":    {func(d map[string]string) { delete(d, "format") }, "damaged"},
		"newer format": {func(d map[string]string) { d["format"] = "2" }, "upgrade nodemend"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.BareNodes(2)...)
			s.Run(s.Policy(checktest.GoldRule)).WantExit(job.ExitOK)
			shard := s.EditShard("nodes.json", "n1", c.edit)
			damaged := s.LedgerData()[shard]

			policy := s.Policy(`[{nodes: ["*"], labels: {added: x}}]`)
			s.Run(policy).Want(report.StatusFailed, checktest.DriftFixed, "n2 metadata-drift fixed").WantExit(job.ExitFailed).
				WantNotice(report.NoticeLedgerDamaged, c.says, "kubectl -n nodemend delete configmap "+shard)
			s.WantNode("n1", checktest.Labels{"tier": "gold", "added": "x"})
			s.WantNode("n2", checktest.Labels{"added": "x"})
			checktest.WantEqual(t, "exit of forget", s.Command("forget", "n1").Exit, job.ExitFailed)
			checktest.WantEqual(t, "the shard", s.LedgerData()[shard], damaged)

			s.Must(s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).Delete(s.Context(), shard, checktest.DeleteNow))
			s.Run(policy).Want(report.StatusClean)
		})
	}
}

func TestASectionFromALaterReleaseIsKept(t *testing.T) {
	t.Parallel()
	const section = "{\n\"n1\":{\"later\":true}\n}\n"
	s := checktest.NewWithRecordedNode(t, checktest.BareNode)
	shard := s.EditShard("nodes.json", "n1", func(data map[string]string) { data["later.json"] = section })
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed)
	checktest.WantEqual(t, "the section", s.LedgerData()[shard]["later.json"], section)
}

func TestADryRunGoesOnWithoutTheLedger(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Run("--dry-run", "--namespace=closed").Want(report.StatusPending, "p stale-pod-ip planned").WantExit(job.ExitOK).WantNotice(report.NoticeForbidden, "ledger")

	// Only the ledger knows of a move, so without it nothing vouches for the cluster.
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.1"))
	s.Run("--dry-run", "--namespace=closed").Want(report.StatusPending)
}

// statusOutput is the part of "nodemend status -o json" that these tests read.
type statusOutput struct {
	Findings []report.Finding  `json:"findings"`
	Fixes    []json.RawMessage `json:"recentFixes"`
}

func status(s *checktest.Scene) (current statusOutput) {
	s.Helper()
	out := s.Command("status", "-o", "json")
	checktest.WantEqual(s, "writes of status", out.Requests.Writes(), nil)
	s.Must(json.Unmarshal([]byte(out.Stdout), &current))
	return current
}

func TestOpenFindingsKeepTheirAgeUntilARunChecksThem(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.Job("j"), 2)...)
	s.WantText(s.Command("status").Stdout, "No run")
	first := s.Run(s.Policy(checktest.GoldRule)).Findings
	s.Advance(10 * time.Minute)

	s.Must(s.Cluster.Admin.CoreV1().Pods("default").DeleteCollection(s.Context(), checktest.DeleteNow, metav1.ListOptions{}))
	s.Run("--checks=node-metadata").Want(report.StatusClean)
	s.Run("--nodes=n1").Want(report.StatusClean)
	current := status(s)
	checktest.WantEqual(t, "open findings", current.Findings, first[len(first)-1:])
	checktest.WantEqual(t, "recent fixes", len(current.Fixes), 2)
	s.WantText(s.Command("status").Stdout, "Last run: clean", "Pod default/j-2", "job-pod", "10m ago", "Node n1")

	s.Run().Want(report.StatusClean)
	checktest.WantEqual(t, "open findings", status(s).Findings, nil)
}

func TestTheFindingsOfACheckThatWasTurnedOffLapse(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.Job("j"), 1)...)
	s.Run().Want(report.StatusAttention, "j-1 stale-pod-ip manual job-pod")
	s.Advance(61 * time.Minute)
	s.Run("--checks=node-metadata").Want(report.StatusClean)
	checktest.WantEqual(t, "open findings", status(s).Findings, nil)
}
