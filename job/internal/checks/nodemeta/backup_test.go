package nodemeta_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

var goldInRack = checktest.Labels{"tier": "gold", "rack": "r1"}

func bareMachine(name string) lab.Node { return lab.Node{Name: name, SystemUUID: "uuid-of-" + name} }

// recordedMachines starts with machines that have the labels goldInRack, and a run that has seen them.
func recordedMachines(t *testing.T, names ...string) *checktest.Scene {
	t.Helper()
	s := checktest.New(t)
	for _, name := range names {
		s.Add(checktest.With(bareMachine(name), func(n *lab.Node) { n.Labels = goldInRack }))
	}
	s.Run().Want(report.StatusClean)
	return s
}

func takeBackup(s *checktest.Scene) (path string) {
	s.Helper()
	out := s.Command("backup")
	if out.Exit != job.ExitOK || len(out.Requests.Writes()) > 0 {
		s.Fatalf("exit code %d, writes %v: %s", out.Exit, out.Requests.Writes(), out.Stderr)
	}
	return s.WriteFile("nodes.json", out.Stdout)
}

func loseLedger(s *checktest.Scene) {
	s.Helper()
	for _, shard := range s.Shards() {
		s.Must(s.Cluster.Admin.CoreV1().ConfigMaps(shard.Namespace).Delete(s.Context(), shard.Name, metav1.DeleteOptions{}))
	}
}

// loseCluster takes a backup, and leaves neither nodes nor a ledger.
func loseCluster(s *checktest.Scene) (path string) {
	s.Helper()
	path = takeBackup(s)
	loseLedger(s)
	s.Must(s.Cluster.Admin.CoreV1().Nodes().DeleteCollection(s.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	return path
}

func loadBackup(s *checktest.Scene, path string, flags ...string) checktest.Result {
	s.Helper()
	return s.Run(slices.Concat([]string{"restore", "--all", "--from-file", path, "--output=json"}, flags)...)
}

func labelAs(s *checktest.Scene, manager, node, labels string) {
	s.Helper()
	patch := []byte(`{"metadata":{"labels":` + labels + `}}`)
	_, err := s.Cluster.Admin.CoreV1().Nodes().Patch(s.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	s.Must(err)
}

func TestABackupRestoresNodesNowAndWhenTheyJoin(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "here", "late", "departed")
	labelAs(s, "acme-driver-operator", "here", `{"acme.example/ready": "true"}`)
	s.DeleteNode("departed")
	s.Run()
	path := loseCluster(s)
	s.Advance(40 * 24 * time.Hour) // longer than keepFor
	s.Add(checktest.With(bareMachine("here"), func(n *lab.Node) { n.Labels = checktest.Labels{"rack": "r2"} }))
	s.Run().Want(report.StatusClean)

	preview := loadBackup(s, path, "--dry-run").Want(report.StatusPending, "here metadata-lost planned").WantExit(job.ExitOK)
	checktest.WantEqual(t, "writes of a dry run", len(preview.Requests.Writes()), 0)
	r := loadBackup(s, path).Want(report.StatusRepaired, "here metadata-lost fixed").WantExit(job.ExitOK)
	r.WantNotice(report.NoticeBackupLoaded, "1 record loaded", "2 records wait").WantNotice(report.NoticeNotRestored, "acme-driver-operator")
	s.WantNode("here", checktest.Labels{"tier": "gold", "rack": "r2"})

	labelAs(s, "kubectl-label", "here", `{"tier": null}`)
	s.Run().Want(report.StatusClean)
	again := loadBackup(s, path).Want(report.StatusClean).WantNotice(report.NoticeBackupLoaded, "0 records loaded", "2 records wait")
	s.WantOnlyLeaseWrites(again.Requests)

	s.Add(bareMachine("late"), bareMachine("departed"))
	s.Run().Want(report.StatusRepaired, "late metadata-lost fixed", "departed metadata-lost fixed")
	s.WantNode("late", goldInRack)
}

func TestABackupFollowsTheIdentityRules(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "swapped", "old")
	path := loseCluster(s)
	s.Add(lab.Node{Name: "swapped", SystemUUID: "another"}, lab.Node{Name: "new", SystemUUID: "uuid-of-old"})
	waiting := []string{"swapped metadata-lost manual identity-changed", "new metadata-lost manual renamed"}
	loadBackup(s, path).Want(report.StatusAttention, waiting...).WantExit(job.ExitDrift)
	s.WantNode("swapped", nil)

	// What waits for a person is in the next backup too.
	path = takeBackup(s)
	loseLedger(s)
	loadBackup(s, path).Want(report.StatusAttention, waiting...)

	s.Run("restore", "swapped", "--output=json").WantExit(job.ExitOK)
	s.Run("restore", "new", "--from", "old", "--output=json").WantExit(job.ExitOK)
	s.WantNode("swapped", goldInRack)
	s.WantNode("new", goldInRack)

	labelAs(s, "kubectl-label", "new", `{"tier": null}`)
	loadBackup(s, path).Want(report.StatusClean).WantNotice(report.NoticeBackupLoaded, "0 records wait")
}

func TestABackupBringsItsRememberSettings(t *testing.T) {
	t.Parallel()
	note := map[string]string{"acme.example/note": "café"}
	s := checktest.New(t, checktest.With(bareMachine("n1"), func(n *lab.Node) { n.Annotations = note }))
	s.Run(s.Policy("[]\nremember: {annotations: [acme.example/*]}"))
	path := loseCluster(s)

	empty := s.Policy("[]") // as a fresh install has it
	loadBackup(s, path).Want(report.StatusClean).WantNotice(report.NoticeBackupLoaded, "1 record waits", "remember settings apply")
	s.Run(empty).Want(report.StatusClean)
	s.Add(bareMachine("n1"))
	s.Run(empty).Want(report.StatusRepaired, "n1 metadata-lost fixed")
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, note)

	loadBackup(s, path, s.Policy("[]\nremember: {cordon: true}")).WantNotice(report.NoticeBackupLoaded, "policy main apply", "acme.example/*")
}

func TestABackupInItsOwnClusterUndoesNoRemoval(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "stays", "rebuilt")
	path := takeBackup(s)
	s.Reregister(bareMachine("rebuilt"))
	s.Run().Want(report.StatusRepaired, "rebuilt metadata-lost fixed")
	labelAs(s, "kubectl-label", "stays", `{"tier": null}`)
	labelAs(s, "kubectl-label", "rebuilt", `{"tier": null}`)
	s.Run()
	loadBackup(s, path).Want(report.StatusClean)
}

func TestALaterBackupReplacesOneThatWaits(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1")
	earlier := takeBackup(s)
	labelAs(s, "kubectl-label", "n1", `{"tier": null, "rack": "r2"}`)
	s.Run()
	later := loseCluster(s)
	loadBackup(s, earlier)
	loadBackup(s, later)
	s.Add(bareMachine("n1"))
	s.Run().Want(report.StatusRepaired, "n1 metadata-lost fixed")
	s.WantNode("n1", checktest.Labels{"rack": "r2"})
}

func TestABackupOfMoreNodesThanMaxFixes(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 104 {
		names = append(names, fmt.Sprint("n", i))
	}
	s := recordedMachines(t, names...)
	path := loseCluster(s)
	for _, name := range names {
		s.Add(bareMachine(name))
	}
	checktest.WantEqual(t, "deferred", loadBackup(s, path, "--max-fixes=2").WantExit(job.ExitDrift).Counts.Deferred, 102)
	checktest.WantEqual(t, "fixed", loadBackup(s, path).WantExit(job.ExitOK).Counts.Fixed, 102)
}

func TestNoBackupIsBetterThanAPartOfOne(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, bareMachine("n1"), checktest.With(bareMachine("n2"), func(n *lab.Node) { n.Labels = goldInRack }))
	wantRefusal := func(words string) {
		t.Helper()
		out := s.Command("backup")
		checktest.WantEqual(t, "exit code", out.Exit, job.ExitFailed)
		checktest.WantEqual(t, "output", out.Stdout, "")
		s.WantText(out.Stderr, words)
	}
	wantRefusal("no run is on record")
	s.Run("--checks=pod-ip")
	wantRefusal("no node is on record")

	s.Run()
	s.Intercept(checktest.On(http.MethodGet, "/nodes", lab.Refuse(http.StatusForbidden)))
	path := takeBackup(s)
	s.Intercept(nil)
	shards := s.Shards()
	shard := shards[slices.IndexFunc(shards, func(c corev1.ConfigMap) bool { return strings.Contains(c.Data["nodes.json"], `"n1"`) })]
	shard.Data["nodes.json"] = `{"n1": 7}`
	_, err := s.Cluster.Admin.CoreV1().ConfigMaps(shard.Namespace).Update(s.Context(), &shard, metav1.UpdateOptions{})
	s.Must(err)
	wantRefusal("is damaged")
	s.WantOnlyLeaseWrites(loadBackup(s, path).WantExit(job.ExitFailed).Requests)
}

func TestABadLoadMakesNoRequest(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	cut := s.WriteFile("cut.json", `{"apiVersion":"nodemend.io/v1","kind":"Backup","nodes":{"n1":[`)
	for args, want := range map[string]string{
		"--all --from-file " + cut:        "cut.json: the file is truncated",
		"--all --from-file " + cut + ".x": "no such file",
		"--all":                           "needs --from-file",
		"--from-file f":                   "needs --all",
		"n1 --from-file f":                "--nodes NODE",
		"--all --from-file f --at 2h":     "for one node",
		"--all --from-file f --from n1":   "for one node",
		"n* --from n1":                    "name one node in full",
		"n1 n2 --from n3":                 "name one node in full",
		"n[12]":                           "only wildcards",
		"n1 --key a|b":                    "only wildcards",
		"--at 2h":                         "no node is named",
	} {
		r := s.Run(strings.Fields("restore --output=json "+args)...).WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, want)
		checktest.WantEqual(t, "requests of "+args, len(r.Requests), 0)
	}
}

// snapshotEtcd returns what takes the ledger back to this moment.
func snapshotEtcd(s *checktest.Scene) (goBack func()) {
	shards := s.Shards()
	return func() {
		loseLedger(s)
		for _, shard := range shards {
			shard.ResourceVersion, shard.UID = "", ""
			_, err := s.Cluster.Admin.CoreV1().ConfigMaps(shard.Namespace).Create(s.Context(), &shard, metav1.CreateOptions{})
			s.Must(err)
		}
	}
}

func TestABackupThatIsNewerThanEtcd(t *testing.T) {
	t.Parallel()
	names := []string{"behind", "edited", "unseen", "rebuilt"}
	s := recordedMachines(t, names...)
	goBack := snapshotEtcd(s)
	for _, name := range names {
		labelAs(s, "kubectl-label", name, `{"rack": "r2", "team": "a"}`)
	}
	s.Run()
	path := takeBackup(s)
	goBack()
	for _, name := range names {
		labelAs(s, "kubectl-label", name, `{"rack": "r1", "team": null}`)
	}
	s.Advance(time.Minute)
	labelAs(s, "kubectl-label", "edited", `{"rack": "r3"}`)
	s.DeleteNode("rebuilt")
	s.Run().Want(report.StatusClean)
	labelAs(s, "kubectl-label", "unseen", `{"rack": "r3"}`)

	r := loadBackup(s, path).Want(report.StatusRepaired, "behind metadata-lost fixed", "edited metadata-lost fixed", "unseen metadata-lost fixed")
	s.WantText(r.Findings[0].Message, "differs from the backup")
	s.Add(bareMachine("rebuilt"))
	s.Run().Want(report.StatusRepaired, "rebuilt metadata-lost fixed")
	for name, rack := range map[string]string{"behind": "r2", "edited": "r3", "unseen": "r3", "rebuilt": "r2"} {
		s.WantNode(name, checktest.Labels{"tier": "gold", "rack": rack, "team": "a"})
	}

	labelAs(s, "kubectl-label", "behind", `{"team": null}`)
	loadBackup(s, path).Want(report.StatusClean)
	loadBackup(s, path).Want(report.StatusClean)
}

func TestALoadLeavesTheAnnotationsThatANodeHas(t *testing.T) {
	t.Parallel()
	annotations := checktest.Labels{"z.example/note": "new", "z.example/named": "new"}
	for i := range 60 { // more names than a list keeps of a large node
		annotations[fmt.Sprintf("a.example/%060d", i)] = "x"
	}
	s := checktest.New(t, checktest.With(bareMachine("n1"), func(n *lab.Node) { n.Annotations = annotations }),
		checktest.With(bareMachine("n2"), func(n *lab.Node) {
			n.Annotations = checktest.Labels{"z.example/named": "new", "big": strings.Repeat("x", 3000)}
		}))
	record := `[{"uid": "old", "systemUUID": "uuid-of-%s", "writer": "kubectl-annotate",
		"kept": {"label:tier": "gold", "annotation:z.example/note": "old"}, "left": {"annotation:z.example/named": ""}}]`
	path := s.WriteFile("nodes.json", fmt.Sprintf(`{"apiVersion": "nodemend.io/v1", "kind": "Backup", "checksum": "none",
		"remember": {"annotations": ["z.example/*"], "keepFor": "720h"}, "nodes": {"n1": `+record+`, "n2": `+record+`}}`, "n1", "n2"))
	loadBackup(s, path).Want(report.StatusRepaired, checktest.LostFixed, "n2 metadata-lost fixed")
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, annotations)
	checktest.WantEqual(t, "on the node", s.Node("n2").Annotations["z.example/named"], "new")
	s.Reregister(bareMachine("n2"))
	s.Run()
	checktest.WantEqual(t, "after a rebuild", s.Node("n2").Annotations["z.example/named"], "new")
}

// The steps are those of "Recover from lost etcd" in docs/backup.md.
func TestTheRecoveryRecipeKeepsThePendingTaintUntilTheLoad(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	path := loseCluster(s)
	s.Must(s.Cluster.Admin.CoordinationV1().Leases(lab.Namespace).Delete(s.Context(), "nodemend", checktest.DeleteNow))
	s.Add(checktest.With(checktest.BareNode, func(n *lab.Node) { n.Taints = pending }))

	checktest.WantEqual(t, "exit of pause", s.Command("pause", "--for", "24h").Exit, job.ExitOK)
	s.Run()
	loadBackup(s, path, "--dry-run").WantExit(job.ExitOK)
	loadBackup(s, path).WantExit(job.ExitDrift).WantNotice(report.NoticeBackupLoaded, "1 record loaded")
	s.Run()
	s.WantNode("n1", nil, pendingText)
	s.Command("resume")
	loadBackup(s, path).Want(report.StatusRepaired, checktest.LostFixed).WantExit(job.ExitOK)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestALoadOfSomeKeysUnderASelector(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1", "n2")
	labelAs(s, "kubectl-label", "n2", `{"tier": "tin"}`)
	s.Run()
	path := loseCluster(s)
	s.Add(bareMachine("n1"), bareMachine("n2"))
	loadBackup(s, path, "--node-selector=tier=gold", "--key=ra*").Want(report.StatusRepaired, checktest.LostFixed)
	s.Run().Want(report.StatusClean)
	s.WantNode("n1", checktest.Labels{"rack": "r1"})
	loadBackup(s, path).Want(report.StatusRepaired, checktest.LostFixed, "n2 metadata-lost fixed")
	s.WantNode("n1", goldInRack)
}
