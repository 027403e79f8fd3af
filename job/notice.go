package job

import (
	"context"
	"errors"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

var errInterrupted = errors.New("a signal stopped the run")

// noticesOf gives each of the joined errors its code, and its remedy where one is known.
func noticesOf(err error) (notices []report.Notice) {
	if bad, isBad := errors.AsType[*check.BadInputError](err); isBad {
		for _, mistake := range split(bad.Mistakes) {
			notices = append(notices, report.Notice{Code: report.NoticeBadSetting, Message: mistake.Error()})
		}
		return notices
	}
	for _, one := range split(err) {
		code, remedy := classify(one)
		notices = append(notices, report.Notice{Code: code, Message: one.Error() + remedy})
	}
	return notices
}

func split(err error) (all []error) {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		for _, one := range joined.Unwrap() {
			all = append(all, split(one)...)
		}
	} else if err != nil {
		all = append(all, err)
	}
	return all
}

// sortMistakes parts the mistakes that pause can do without mending from the rest.
func sortMistakes(badInput error) (stray, blocking []error) {
	for _, mistake := range split(badInput) {
		if is[*config.StrayError](mistake) {
			stray = append(stray, mistake)
		} else {
			blocking = append(blocking, mistake)
		}
	}
	return stray, blocking
}

func classify(err error) (code report.NoticeCode, remedy string) {
	switch {
	case is[*policy.Error](err):
		return report.NoticeBadPolicy, ""
	case is[*ledger.DamageError](err):
		return report.NoticeLedgerDamaged, ""
	case errors.Is(err, ledger.ErrTooLarge):
		return report.NoticeRecordTooLarge, ""
	case is[*parallel.PanicError](err):
		return report.NoticePanic, "; this is a bug in nodemend, and the log has the stack"
	case errors.Is(err, ledger.ErrLeaseLost):
		return report.NoticeLeaseLost, "; the next run carries on"
	case errors.Is(err, errInterrupted), errors.Is(err, context.Canceled):
		return report.NoticeInterrupted, ""
	case errors.Is(err, context.DeadlineExceeded):
		return report.NoticeDeadline, "; the API server did not answer in time: check its health, or raise NODEMEND_TIMEOUT"
	case apierrors.IsUnauthorized(err):
		return report.NoticeUnauthorized, "; the API server rejected the credentials: check the token or certificate"
	case apierrors.IsForbidden(err):
		return report.NoticeForbidden, "; nodemend doctor lists the permissions that are missing"
	case is[*url.Error](err):
		return report.NoticeUnreachable, "; check the API server's address, which NODEMEND_API_SERVER overrides"
	}
	return report.NoticeAPIError, ""
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

func exitCodeOf(errs []report.Notice) int {
	switch {
	case len(errs) == 0:
		return ExitOK
	case errs[0].Code == report.NoticeBadSetting, errs[0].Code == report.NoticeBadPolicy:
		return ExitBadInput
	}
	return ExitFailed
}
