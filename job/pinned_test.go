package job

import (
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func TestAPolicyWithEveryFieldKeepsItsDigest(t *testing.T) {
	policies, err := policy.Load("testdata/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// Approvals are stored by digest, so a new one would put the brake on every install.
	wantEqual(t, "digest", policies.Digest(), "52ff219fa7aa")
}

func TestASummaryWithEveryFieldLosesNone(t *testing.T) {
	pinned := readAll(t, "testdata/summary.json")
	wantEqual(t, "summary", string(labtest.Summary(t, pinned).Line(0)), pinned)
}

func TestExitCodesKeepTheirNumbers(t *testing.T) {
	wantEqual(t, "exit codes", []int{ExitOK, ExitFailed, ExitBadInput, ExitDrift}, []int{0, 1, 2, 3})
}

// The Lease's notes and the pause outlast a release too, and scripts read what status makes of them.
func TestStatusReadsAStoredLeaseAndPause(t *testing.T) {
	s := newScene(t)
	s.must(server.Apply(s.ctx, readAll(t, "testdata/lease-and-pause.yaml")))
	out := s.command("status", "--output=json")
	wantEqual(t, "status", out.stdout+out.stderr, readAll(t, "testdata/status.json"))
}
