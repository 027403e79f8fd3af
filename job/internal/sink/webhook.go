package sink

import (
	"context"
	"net/http"

	"github.com/nodemend/nodemend/job/internal/ledger/incident"
	"github.com/nodemend/nodemend/report"
)

// maxWebhookBytes holds about 10,000 findings. The summary counts any others as omitted.
const maxWebhookBytes = 4 << 20

func sendWebhook(ctx context.Context, t target, news News) error {
	summary, untold := news.Summary, news.Untold[incident.Webhook]
	if len(untold) == 0 && (summary.Status == report.StatusClean || summary.Status == report.StatusSkipped) {
		return nil
	}
	// An earlier run may have closed some while the webhook was down.
	summary.AddIncidents(untold)
	return t.call(ctx, request{method: http.MethodPost, contentType: jsonType, body: summary.Line(maxWebhookBytes)})
}
