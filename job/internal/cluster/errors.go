package cluster

import (
	"context"
	"errors"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/report"
)

// IsGone reports whether the API server said that the object does not exist.
// A 404 page from a proxy says no such thing.
func IsGone(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// IgnoreGone is for a deletion, which does not mind if the garbage collector came first.
func IgnoreGone(err error) error {
	if IsGone(err) {
		return nil
	}
	return err
}

// IsOvertaken reports whether a guarded write failed because the object, or its
// Namespace, is no longer as it was read.
func IsOvertaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || IsGone(err) || IsNamespaceTerminating(err)
}

// IsNamespaceTerminating reports whether a write was refused because its Namespace is being deleted.
func IsNamespaceTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// WasRefused reports whether a write certainly did not land. After any other
// error it may have, and only a later read can tell.
func WasRefused(err error) bool {
	code := statusCode(err)
	return errors.Is(err, ErrNotPermitted) || HasSeveralBudgets(err) ||
		code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusRequestTimeout
}

// IsRefusedContent reports whether admission or validation refused what a patch holds, so that a smaller
// one may pass. Only the text tells that from a missing permission.
func IsRefusedContent(err error) bool {
	code := statusCode(err)
	return code == http.StatusBadRequest || code == http.StatusUnprocessableEntity ||
		code == http.StatusForbidden && !strings.Contains(err.Error(), "cannot patch resource")
}

// IsTrouble reports whether an error speaks of the server's health rather than of one object.
func IsTrouble(err error) bool {
	code := statusCode(err)
	return err != nil && (!WasRefused(err) || code == http.StatusTooManyRequests || code == http.StatusUnauthorized)
}

// BudgetRefusal returns the server's explanation if a disruption budget refused
// an eviction. Throttling has the same status code, but not this cause.
func BudgetRefusal(err error) (explanation string, refused bool) {
	cause, refused := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	return cause.Message, refused && apierrors.IsTooManyRequests(err)
}

// WebhookRefusal returns the explanation of a webhook that guards evictions as a disruption
// budget would, by answering 429. Only the text tells that from throttling.
func WebhookRefusal(err error) (explanation string, refused bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || status.Status().Code != http.StatusTooManyRequests {
		return "", false
	}
	message := status.Status().Message
	return message, strings.HasPrefix(message, "admission webhook ")
}

// HasSeveralBudgets reports whether an eviction was refused for that. The server
// answers 500, as if it were in trouble, and only the text tells.
func HasSeveralBudgets(err error) bool {
	return statusCode(err) == http.StatusInternalServerError && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}

// Reason is the server's reason for a failed request, or the nearest one if it gave none.
func Reason(err error) report.Reason {
	reason := apierrors.ReasonForError(err)
	switch {
	case reason != metav1.StatusReasonUnknown:
	case errors.Is(err, context.DeadlineExceeded):
		reason = metav1.StatusReasonTimeout
	case WasRefused(err) && statusCode(err) < http.StatusInternalServerError:
		reason = metav1.StatusReasonBadRequest
	case statusCode(err) != 0:
		reason = metav1.StatusReasonInternalError
	default:
		reason = metav1.StatusReasonServiceUnavailable
	}
	return report.Reason(reason)
}

func statusCode(err error) int32 {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code
	}
	return 0
}
