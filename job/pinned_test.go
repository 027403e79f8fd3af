package job_test

import (
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestAPolicyWithEveryFieldKeepsItsDigest(t *testing.T) {
	t.Parallel()
	policies, err := policy.Load("testdata/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// Approvals are stored by digest, so a new one would put the brake on every install.
	checktest.WantEqual(t, "digest", policies.Digest(), "52ff219fa7aa")
}

func TestASummaryWithEveryFieldLosesNone(t *testing.T) {
	t.Parallel()
	pinned := checktest.ReadAll(t, "testdata/summary.json")
	checktest.WantEqual(t, "summary", string(labtest.Summary(t, pinned).Line(0)), pinned)
}

func TestExitCodesKeepTheirNumbers(t *testing.T) {
	t.Parallel()
	checktest.WantEqual(t, "exit codes", []int{job.ExitOK, job.ExitFailed, job.ExitBadInput, job.ExitDrift}, []int{0, 1, 2, 3})
}
