package engine

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/apply"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/job/internal/safetext"
	"github.com/nodemend/nodemend/report"
)

// printableEvents escapes what an Event says, since terminals and log stores show it.
type printableEvents struct{ next apply.EventRecorder }

func (e printableEvents) Record(ctx context.Context, fix *plan.Fix, fixed []report.Finding) error {
	return e.next.Record(ctx, fix, safetext.Findings(fixed))
}
