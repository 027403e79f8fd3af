package sink

import (
	"context"
	"net/http"

	"github.com/nodemend/nodemend/report"
)

func sendWebhook(ctx context.Context, t target, news News) error {
	if status := news.Summary.Status; status == report.StatusClean || status == report.StatusSkipped {
		return nil
	}
	return t.call(ctx, request{method: http.MethodPost, contentType: jsonType, body: news.Summary.Line(0)})
}
