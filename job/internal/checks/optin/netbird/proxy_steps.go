package netbird

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// createProxyStep makes one proxy service.
type createProxyStep struct {
	check   *routeCheck
	record  proxyRecord
	targets []target
}

// Prepare keeps an earlier marker, in case the POST that carried it lands late.
func (s *createProxyStep) Prepare() error {
	if s.record.Marker == "" {
		var random [8]byte
		_, _ = rand.Read(random[:]) // it never fails
		s.record.Marker = "nodemend-" + hex.EncodeToString(random[:])
	}
	return s.check.owned.put(s.record)
}

func (s *createProxyStep) Apply(ctx context.Context) check.Result {
	request := newService(s.record.Marker, s.record.Domain, !s.record.Disabled).withTargets(s.targets)
	created, _, err := s.check.api.service(ctx, http.MethodPost, "", request)
	if err == nil {
		s.record.ID = created.ID
	}
	return resultOf(err)
}

// Finish stores the id. After a failure the record stays without one, and the next run looks for the marker.
func (s *createProxyStep) Finish(result check.Result) *check.Plan {
	if result.Applied() {
		_ = s.check.owned.put(s.record) // if the ledger is full, the marker still identifies the service
	}
	return nil
}

// updateProxyStep changes one proxy service's targets.
type updateProxyStep struct {
	check   *routeCheck
	record  proxyRecord
	targets []target
}

func (s *updateProxyStep) Prepare() error                { return s.check.owned.put(s.record) }
func (*updateProxyStep) Finish(check.Result) *check.Plan { return nil }

// Apply reads the service again, since the last write wins and someone may just have added a login.
func (s *updateProxyStep) Apply(ctx context.Context) check.Result {
	live, whole, err := s.check.api.service(ctx, http.MethodGet, s.record.ID, nil)
	if err == nil {
		if !s.record.matches(live) {
			return check.Changed("the proxy service has another domain now")
		}
		if verdict, held := cannotUpdate(live); held {
			return check.Result{Verdict: verdict}
		}
		_, _, err = s.check.api.service(ctx, http.MethodPut, s.record.ID, whole.withTargets(s.targets))
	}
	if isServiceGone(err) {
		return check.Changed("the proxy service is gone")
	}
	return resultOf(err)
}

// deleteProxyStep deletes one proxy service.
type deleteProxyStep struct {
	check  *routeCheck
	record proxyRecord
}

func (s *deleteProxyStep) Prepare() error { return s.check.owned.put(s.record) }

func (s *deleteProxyStep) Apply(ctx context.Context) check.Result {
	return resultOf(s.check.api.remove(ctx, s.record.ID))
}

func (s *deleteProxyStep) Finish(result check.Result) *check.Plan {
	if result.Applied() {
		s.check.forget(s.record)
	}
	return nil
}

func resultOf(err error) check.Result {
	var verdict check.Verdict
	switch status := statusOf(err); {
	case err == nil, errors.Is(err, cluster.ErrNotPermitted):
		return check.WriteResult(err)
	case errors.Is(err, errHalted):
		verdict = check.Deferred(report.ReasonWaiting, "")
	case status == http.StatusConflict:
		verdict = check.Manual(report.ReasonNotOurs, "the domain is in use, perhaps by another NetBird account; give the route another hostname")
	case status == http.StatusPreconditionFailed:
		verdict = check.Manual(report.ReasonInvalid, "add the domain to the account's custom domains in NetBird, and check that a proxy cluster is up")
	default:
		reason := cmp.Or(strings.ReplaceAll(http.StatusText(status), " ", ""), string(metav1.StatusReasonServiceUnavailable))
		verdict = check.Verdict{Outcome: report.OutcomeFailed, Reason: report.Reason(reason), Hint: "the next run tries again"}
	}
	verdict.Detail = err.Error()
	return check.Result{Verdict: verdict}
}
