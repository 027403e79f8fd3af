package apply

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

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/phrase"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

const (
	maxNoteBytes = 1024
	eventTimeout = 2 * time.Second
)

// recordEvent creates the Event directly: client-go's broadcaster is
// asynchronous, and would lose it when the process ends.
func (g *Gate) recordEvent(ctx context.Context, fix *plan.Fix, mended []report.Finding) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	object := fix.Object
	_, err := cluster.Create(ctx, g.Client, cluster.Events.In(cmp.Or(object.Namespace, metav1.NamespaceDefault)), &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Name: cluster.Manager + "." + strings.ToLower(rand.Text())},
		EventTime:           metav1.NewMicroTime(g.Client.Now()),
		ReportingController: "nodemend.io/" + string(fix.Check()),
		ReportingInstance:   cluster.Manager,
		Type:                corev1.EventTypeNormal,
		Action:              "Mend",
		Reason:              fix.Action,
		Note:                eventNote(mended),
		Regarding: corev1.ObjectReference{
			APIVersion: object.APIVersion(), Kind: object.Kind,
			Namespace: object.Namespace, Name: object.Name, UID: object.UID,
		},
	})
	return err
}

func eventNote(findings []report.Finding) string {
	var parts []string
	for _, finding := range findings {
		parts = append(parts, fmt.Sprintf("%s: %s", finding.Code, finding.Message))
		for _, change := range finding.Changes {
			if change.To == nil {
				parts = append(parts, fmt.Sprintf("removed %s %s", change.Field, change.Key))
			} else {
				parts = append(parts, fmt.Sprintf("set %s %s=%s", change.Field, change.Key, *change.To))
			}
		}
	}
	return phrase.Clip(strings.Join(parts, "; "), maxNoteBytes)
}

// noteEventError warns once: the cause is the same for every fix, and no reason to fail a run.
func (g *Gate) noteEventError(err error) {
	if err != nil && !slices.ContainsFunc(g.outcome.Warnings, func(n report.Notice) bool { return n.Code == report.NoticeEventFailed }) {
		g.outcome.Warnings = append(g.outcome.Warnings, report.Notice{Code: report.NoticeEventFailed, Message: "a fix was made without its Event: " + err.Error()})
	}
}
