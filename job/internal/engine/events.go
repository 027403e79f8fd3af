package engine

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// printableEvents escapes what an Event says, since terminals and log stores show it.
type printableEvents struct{ next EventRecorder }

func (e printableEvents) Record(ctx context.Context, fix *check.Fix, fixed []report.Finding) error {
	return e.next.Record(ctx, fix, text.SafeFindings(fixed))
}
