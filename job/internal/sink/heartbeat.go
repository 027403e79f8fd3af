package sink

import (
	"context"
	"net/http"

	"github.com/nodemend/nodemend/report"
)

func sendHeartbeat(ctx context.Context, t target, news News) error {
	if news.Summary.Status == report.StatusFailed || news.Holder != HolderWorking {
		return nil
	}
	return t.call(ctx, request{method: http.MethodGet})
}
