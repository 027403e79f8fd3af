package ledger

import (
	"encoding/json"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// progressAnnotation lets a skipped run tell a holder that works from one that only holds the Lease.
// It rides on the renewals, and only a release in good order removes it. So runs that hang
// or are killed one after another do not start its count again.
const progressAnnotation = "nodemend.io/progress"

// Progress is the last sign of work by those who have held the Lease.
type Progress struct {
	// At is the end of the last pass or the start of the last batch of fixes. Before either, it is when the work began.
	At time.Time `json:"at"`
	// Failed is set if the last pass failed.
	Failed bool `json:"failed,omitempty"`
}

// progressOn is that of the last run, if no holder has left any.
func progressOn(lease *coordinationv1.Lease) (progress Progress, unfinished bool) {
	progress.At = lease.CreationTimestamp.Time
	last := notesOn(lease).LastRun
	if last != nil {
		progress = Progress{At: last.At, Failed: last.Status == report.StatusFailed}
	}
	var noted Progress
	if json.Unmarshal([]byte(lease.Annotations[progressAnnotation]), &noted) != nil {
		return progress, false
	}
	return noted, true
}

// startingProgress is what a run that takes the Lease begins with.
func startingProgress(lease *coordinationv1.Lease, now time.Time) *Progress {
	progress, unfinished := progressOn(lease)
	if !unfinished {
		progress.At = now.Truncate(time.Second)
	}
	return &progress
}

// writeProgress removes the annotation if progress is nil.
func writeProgress(lease *coordinationv1.Lease, progress *Progress) {
	if progress == nil {
		delete(lease.Annotations, progressAnnotation)
		return
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, progressAnnotation, string(cluster.JSON(progress)))
}

// NotePass notes that a pass has ended. The next renewal stores that.
func (l *Lease) NotePass(failed bool) {
	l.progress.Store(&Progress{At: l.client.Now().Truncate(time.Second), Failed: failed})
}

// noteBatch keeps one long pass that sends fixes from looking like one that hangs.
func (l *Lease) noteBatch() {
	if last := l.progress.Load(); last != nil {
		l.NotePass(last.Failed)
	}
}
