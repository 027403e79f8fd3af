package engine

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// noteTimeout keeps a server that does not answer from delaying the report of a mistake.
const noteTimeout = 3 * time.Second

// isRefusal reports whether the settings or the policy stopped the run.
func isRefusal(summary report.Summary) bool {
	return slices.ContainsFunc(summary.Errors, func(n report.Notice) bool {
		return n.Code == report.NoticeBadSetting || n.Code == report.NoticeBadPolicy
	})
}

// noteRefusal lets status show a run that stopped before it could take the Lease. Only the job's
// own account leaves the note, since a person's typo says nothing of the job. The run's errors
// and its exit code stay as they are, whatever happens here.
func (r *run) noteRefusal() error {
	if r.options.DryRun || r.session != nil {
		return nil
	}
	summary := r.summary.finish()
	if !isRefusal(summary) {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.until.work, noteTimeout)
	defer cancel()
	s, err := OpenSession(r.options.Target, NoPolicy)
	if err == nil && s.Client.IsServiceAccount {
		r.newRefusal, err = ledger.NoteRefusal(ctx, s.Client, summary)
	}
	if err != nil {
		r.options.Log.Debug("the failure was not noted on the Lease", "error", err)
	}
	return nil
}
