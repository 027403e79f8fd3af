package sink

import (
	"context"
	"net/http"

	"github.com/nodemend/nodemend/report"
)

// maxWebhookBytes holds about 10,000 findings. The summary counts any others as omitted.
const maxWebhookBytes = 4 << 20

func sendWebhook(ctx context.Context, t target, news News) error {
	if status := news.Summary.Status; status == report.StatusClean || status == report.StatusSkipped {
		return nil
	}
	return t.call(ctx, request{method: http.MethodPost, contentType: jsonType, body: news.Summary.Line(maxWebhookBytes)})
}
