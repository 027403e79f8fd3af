package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const (
	maxNoteBytes = 1024
	eventTimeout = 2 * time.Second
)

// EventRecorder leaves a trace of each fix on its object.
type EventRecorder interface {
	Record(ctx context.Context, fix *check.Fix, fixed []report.Finding) error
}

// NewEventRecorder creates Events directly: client-go's broadcaster is
// asynchronous, and would lose them when the process ends.
func NewEventRecorder(client *cluster.Client) EventRecorder { return eventRecorder{client} }

type eventRecorder struct{ client *cluster.Client }

func (r eventRecorder) Record(ctx context.Context, fix *check.Fix, fixed []report.Finding) error {
	return event{
		name: strings.ToLower(rand.Text()), object: fix.Object, source: string(fix.Check()),
		severity: corev1.EventTypeNormal, action: "Mend", reason: fix.Action, note: eventNote(text.SafeFindings(fixed)),
	}.create(ctx, r.client)
}

type event struct {
	name   string
	object cluster.Ref
	// source is the part of nodemend that reports it.
	source                         string
	severity, action, reason, note string
}

func (e event) create(ctx context.Context, client *cluster.Client) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	_, err := cluster.Create(ctx, client, cluster.Events.In(cmp.Or(e.object.Namespace, metav1.NamespaceDefault)), &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Name: cluster.Manager + "." + e.name},
		EventTime:           metav1.NewMicroTime(client.Now()),
		ReportingController: "nodemend.io/" + e.source,
		ReportingInstance:   cluster.Manager,
		Type:                e.severity,
		Action:              e.action,
		Reason:              e.reason,
		Note:                text.Clip(text.Escape(e.note), maxNoteBytes),
		Regarding: corev1.ObjectReference{
			APIVersion: e.object.APIVersion(), Kind: e.object.Kind,
			Namespace: e.object.Namespace, Name: e.object.Name, UID: e.object.UID,
		},
	})
	return err
}

func eventNote(findings []report.Finding) string {
	var parts []string
	for _, finding := range findings {
		parts = append(parts, fmt.Sprintf("%s: %s", finding.Code, finding.Message))
		for _, change := range finding.Changes {
			switch {
			case change.To == nil:
				parts = append(parts, fmt.Sprintf("removed %s %s", change.Field, change.Key))
			case change.Field == report.FieldAnnotation: // its value may be a secret, and Events are widely read
				parts = append(parts, fmt.Sprintf("set %s %s", change.Field, change.Key))
			default:
				parts = append(parts, fmt.Sprintf("set %s %s=%s", change.Field, change.Key, *change.To))
			}
		}
	}
	return strings.Join(parts, "; ")
}

// warnOfEvent warns once: the cause is the same for every fix, and no reason to fail a run.
func (e *Executor) warnOfEvent(err error) {
	warned := slices.ContainsFunc(e.outcome.Warnings, func(n report.Notice) bool { return n.Code == report.NoticeEventFailed })
	if err != nil && !warned {
		warning := report.Notice{Code: report.NoticeEventFailed, Message: "a fix was made without its Event: " + err.Error()}
		e.outcome.Warnings = append(e.outcome.Warnings, warning)
	}
}
