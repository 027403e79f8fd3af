package job

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

var ledgerShards = metav1.ListOptions{LabelSelector: "nodemend.io/ledger"}

func (s *scene) shards() []corev1.ConfigMap {
	s.Helper()
	list, err := server.Admin.CoreV1().ConfigMaps(lab.Namespace).List(s.ctx, ledgerShards)
	s.must(err)
	return list.Items
}

func (s *scene) ledgerData() map[string]map[string]string {
	data := map[string]map[string]string{}
	for _, shard := range s.shards() {
		data[shard.Name] = shard.Data
	}
	return data
}

// editShard changes the shard that has the node's record, and returns its name.
func (s *scene) editShard(node string, edit func(data map[string]string)) string {
	s.Helper()
	for _, shard := range s.shards() {
		if strings.Contains(shard.Data["nodes.json"], `"`+node+`":`) {
			edit(shard.Data)
			_, err := server.Admin.CoreV1().ConfigMaps(lab.Namespace).Update(s.ctx, &shard, metav1.UpdateOptions{})
			s.must(err)
			return shard.Name
		}
	}
	s.Fatal("no shard has a record of", node)
	return ""
}

func TestAnIntentIsSavedBeforeItsWrite(t *testing.T) {
	s := staleScene(t)
	pods, err := server.Pods(s.ctx, "")
	s.must(err)
	wantStored := func(text string) lab.Fault {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if stored := fmt.Sprint(s.ledgerData()); !strings.Contains(stored, text) {
				t.Errorf("%s %s was sent while the ledger lacked %s:\n%s", r.Method, r.URL.Path, text, stored)
			}
			next.ServeHTTP(w, r)
		}
	}
	policy := s.policy(goldRule)

	s.intercept(on(http.MethodPost, "/configmaps", lab.Refuse(http.StatusForbidden)))
	r := s.run(policy).want(failed, "n1 metadata-drift deferred waiting", "p stale-pod-ip deferred waiting").wantNotice(report.NoticeForbidden, "ledger cannot be saved")
	s.wantOnlyLeaseWrites(r.requests)

	s.intercept(func(next http.Handler) http.Handler {
		return on(http.MethodPatch, "/n1", wantStored(`"intent":{"claims":{"label:tier"`))(on(http.MethodPost, "/eviction", wantStored(string(pods[0].UID)))(next))
	})
	s.run(policy).want(repaired, driftFixed, "p stale-pod-ip fixed")
}

func TestADamagedOrNewerShardIsNeverOverwritten(t *testing.T) {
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
			s := newScene(t, bareNodes(2)...)
			s.run(s.policy(goldRule)).wantExit(ExitOK)
			shard := s.editShard("n1", c.edit)
			damaged := s.ledgerData()[shard]

			policy := s.policy(`[{nodes: ["*"], labels: {added: x}}]`)
			s.run(policy).want(failed, driftFixed, "n2 metadata-drift fixed").wantExit(ExitFailed).
				wantNotice(report.NoticeLedgerDamaged, c.says, "kubectl -n nodemend delete configmap "+shard)
			s.wantNode("n1", labelMap{"tier": "gold", "added": "x"})
			s.wantNode("n2", labelMap{"added": "x"})
			wantEqual(t, "exit of forget", s.command("forget", "n1").exit, ExitFailed)
			wantEqual(t, "the shard", s.ledgerData()[shard], damaged)

			s.must(server.Admin.CoreV1().ConfigMaps(lab.Namespace).Delete(s.ctx, shard, deleteNow))
			s.run(policy).want(clean)
		})
	}
}

func TestASectionFromALaterReleaseIsKept(t *testing.T) {
	const section = "{\n\"n1\":{\"later\":true}\n}\n"
	s := recordedScene(t, bare)
	shard := s.editShard("n1", func(data map[string]string) { data["later.json"] = section })
	s.run(s.policy(goldRule)).want(repaired, driftFixed)
	wantEqual(t, "the section", s.ledgerData()[shard]["later.json"], section)
}

func TestADryRunGoesOnWithoutTheLedger(t *testing.T) {
	s := staleScene(t)
	s.run("--dry-run", "--namespace=closed").want(pending, "p stale-pod-ip planned").wantExit(ExitOK).wantNotice(report.NoticeForbidden, "ledger")
}

func (s *scene) status() (current status) {
	s.Helper()
	out := s.command("status", "-o", "json")
	wantEqual(s, "writes of status", out.requests.Writes(), nil)
	s.must(json.Unmarshal([]byte(out.stdout), &current))
	return current
}

func TestOpenFindingsKeepTheirAgeUntilARunChecksThem(t *testing.T) {
	s := newScene(t, renumbered(lab.Job("j"), 2)...)
	s.wantText(s.command("status").stdout, "No run")
	first := s.run(s.policy(goldRule)).Findings
	s.advance(10 * time.Minute)

	s.must(server.Admin.CoreV1().Pods("default").DeleteCollection(s.ctx, deleteNow, metav1.ListOptions{}))
	s.run("--checks=node-metadata").want(clean)
	s.run("--nodes=n1").want(clean)
	current := s.status()
	wantEqual(t, "open findings", current.Findings, first[len(first)-1:])
	wantEqual(t, "recent fixes", len(current.Fixes), 2)
	s.wantText(s.command("status").stdout, "Last run: clean", "Pod default/j-2", "job-pod", "10m ago", "Node n1")

	s.run().want(clean)
	wantEqual(t, "open findings", s.status().Findings, nil)
}

func TestTheFindingsOfACheckThatWasTurnedOffLapse(t *testing.T) {
	s := newScene(t, renumbered(lab.Job("j"), 1)...)
	s.run().want(attention, "j-1 stale-pod-ip manual job-pod")
	s.advance(61 * time.Minute)
	s.run("--checks=node-metadata").want(clean)
	wantEqual(t, "open findings", s.status().Findings, nil)
}

func TestAnExportRebuildsTheCluster(t *testing.T) {
	odd := labelMap{"a": "010", "b": "yes", "c": ""}
	s := newScene(t, furnished, lab.Node{Name: "n2", Labels: odd}, lab.Node{Name: "n3", Labels: labelMap{"kubernetes.io/os": "linux"}})
	s.run(s.policy(`[{nodes: [n2], labels: {tier: gold}}]`)).wantExit(ExitOK)
	owned := s.command("export", "--owned").stdout
	if !strings.Contains(owned, "tier") || strings.Contains(owned, "rack") || strings.Contains(owned, "010") {
		t.Errorf("--owned printed:\n%s", owned)
	}
	s.deleteNode("n1")
	s.wantText(s.command("export", "n1").stdout, "rack", edgeTaint)
	exported := s.command("export")
	wantEqual(t, "writes", exported.requests.Writes(), nil)

	s = newScene(t, bareNodes(3)...) // new Nodes, and no ledger
	s.run("--policy", s.file("exported.yaml", exported.stdout)).want(repaired, driftFixed, "n2 metadata-drift fixed")
	s.wantNode("n1", rackLabel, edgeTaint)
	wantEqual(t, "the next export", s.command("export").stdout, exported.stdout)
}

func TestCommandsNameWhatTheyKnow(t *testing.T) {
	s := newScene(t, lab.Node{Name: "worker-1"})
	digest := s.run(s.policy(goldRule)).PolicyDigest
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"export", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"forget", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"restore", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"restore"}, "usage: nodemend restore NODE"},
		{[]string{"approve", "000000000000"}, digest},
	} {
		out := s.command(c.args...)
		s.wantText(out.stdout+out.stderr, c.want)
		wantEqual(t, fmt.Sprint("exit of ", c.args), out.exit, ExitBadInput)
		wantEqual(t, "writes to the ledger", out.requests.Writes().On("configmaps"), nil)
	}

	s.must(s.holdLease(0))
	for _, args := range [][]string{{"forget", "worker-1"}, {"approve", digest}, {"restore", "worker-1"}} {
		out := s.command(append(args, "--lock-wait=0s")...)
		if s.wantText(out.stdout+out.stderr, "other-run"); out.exit == ExitOK || len(out.requests.Writes()) > 0 {
			t.Errorf("%v without the Lease: exit %d, writes %v", args, out.exit, out.requests.Writes())
		}
	}
}
