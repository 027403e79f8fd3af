package sink

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/nodemend/nodemend/report"
)

const metricsType = "text/plain; version=0.0.4"

// part names a group. Each is constant, so that a push replaces the series of the one before.
type part string

const (
	partRun part = "run"
	// partSuccess is apart so that a failed run leaves it alone.
	partSuccess part = "success"
)

func groupPath(cluster string, p part) string {
	// Only base64 can carry a slash or an empty value, which it spells "=".
	return "metrics/job/nodemend/cluster@base64/" + cmp.Or(base64.RawURLEncoding.EncodeToString([]byte(cluster)), "=") + "/part/" + string(p)
}

func pushMetrics(ctx context.Context, t target, news News) error {
	if news.Summary.Status == report.StatusSkipped {
		return nil
	}
	method := http.MethodPut
	if news.Open == nil {
		method = http.MethodPost // replaces only the metrics that it names, so the open findings stay
	}
	err := t.call(ctx, request{method, groupPath(news.Summary.Cluster, partRun), metricsType, runMetrics(news)})
	if err != nil || news.Summary.Status == report.StatusFailed {
		return err
	}
	return pushSuccess(ctx, t, news.Summary.Cluster, news.Now)
}

func pushSuccess(ctx context.Context, t target, cluster string, now time.Time) error {
	return t.call(ctx, request{http.MethodPut, groupPath(cluster, partSuccess), metricsType, successMetrics(now)})
}

// PushSuccess renews the time of the last success during a long run, which makes every other run skip.
func (s *Sinks) PushSuccess(ctx context.Context, now time.Time) {
	if s.pushgateway.url != nil {
		ctx, cancel := context.WithTimeout(ctx, sendTime)
		defer cancel()
		defer s.client.CloseIdleConnections()
		_ = pushSuccess(ctx, s.pushgateway, s.cluster, now) // the run's last push reports a fault
	}
}
