//go:build e2e

package vm_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

var runs sharedRuns

// sharedRuns starts a Job only when every scene has asked for one. So no Job lands on a guest
// that is down, and no run acts on a scene without that scene reading its summary.
type sharedRuns struct {
	mu      sync.Mutex
	scenes  int
	waiting []chan jobResult
	started int
}

type jobResult struct {
	log string
	err error
}

func (r *sharedRuns) join() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scenes++
}

func (r *sharedRuns) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scenes--
	r.runIfAllWait()
}

func (r *sharedRuns) request() <-chan jobResult {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := make(chan jobResult, 1)
	r.waiting = append(r.waiting, result)
	r.runIfAllWait()
	return result
}

func (r *sharedRuns) runIfAllWait() {
	if r.scenes == 0 || len(r.waiting) < r.scenes {
		return
	}
	r.started++
	log, err := runJob(fmt.Sprintf("run-%d", r.started))
	for _, result := range r.waiting {
		result <- jobResult{log: log, err: err}
	}
	r.waiting = nil
}

func runJob(name string) (log string, err error) {
	if _, err := bash(context.Background(), root, "kubectl -n nodemend create job --from=cronjob/nodemend "+name); err != nil {
		return "", err
	}
	return jobLog(name)
}

// jobLog waits for a Job to end, and returns its log. It is an error if the Job failed.
func jobLog(name string) (string, error) {
	ctx := context.Background()
	var ended batchv1.JobCondition
	err := poll(func() error {
		job, err := cluster.Admin.BatchV1().Jobs(lab.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range job.Status.Conditions {
			if condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed {
				ended = condition
				return nil
			}
		}
		return fmt.Errorf("the Job %s has not ended", name)
	})
	if err != nil {
		return "", err
	}
	log, err := bash(ctx, root, "kubectl -n nodemend logs job/"+name)
	if ended.Type == batchv1.JobFailed {
		return "", fmt.Errorf("the Job %s failed: %s\n%s", name, ended.Message, log)
	}
	return log, err
}

// run returns the summary of one Job that is made from the shipped CronJob.
func (s *scene) run() summary {
	s.t.Helper()
	result := <-runs.request()
	must(s.t, result.err)
	return summaryIn(s.t, result.log)
}

// runOnSchedule resumes the CronJob until it has started a Job, and returns that Job's summary.
// It is not for parallel tests.
func (s *scene) runOnSchedule() summary {
	s.t.Helper()
	const suspend = `kubectl -n nodemend patch cronjob nodemend -p '{"spec":{"suspend":%t}}'`
	sh(s.t, fmt.Sprintf(suspend, false))
	var job string
	err := poll(func() error {
		cronJob, err := cluster.Admin.BatchV1().CronJobs(lab.Namespace).Get(s.t.Context(), "nodemend", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if len(cronJob.Status.Active) == 0 {
			return fmt.Errorf("the CronJob has started no Job: %+v", cronJob.Status)
		}
		job = cronJob.Status.Active[0].Name
		return nil
	})
	sh(s.t, fmt.Sprintf(suspend, true))
	must(s.t, err)
	log, err := jobLog(job)
	must(s.t, err)
	return summaryIn(s.t, log)
}

type summary struct {
	report.Summary
	t *testing.T
}

// summaryIn picks the one summary out of a Job's log.
func summaryIn(t *testing.T, log string) summary {
	t.Helper()
	var found strings.Builder
	for line := range strings.Lines(log) {
		if strings.Contains(line, `"kind":"`+report.Kind+`"`) {
			found.WriteString(line)
		}
	}
	if found.Len() == 0 {
		t.Fatalf("the log has no summary:\n%s", log)
	}
	s := summary{Summary: labtest.Summary(t, found.String()), t: t}
	t.Logf("a run is %s", s.Status)
	for _, f := range s.Findings {
		t.Logf("%s %s: %s: %s", f.Code, f.Outcome, f.Name, f.Message)
	}
	for _, warning := range s.Warnings {
		t.Logf("%s: %s", warning.Code, warning.Message)
	}
	if s.Status == report.StatusSkipped {
		t.Fatal("another run held the Lease")
	}
	return s
}

// about returns what the run says of a pod or a node, such as "stale-pod-ip manual static-pod",
// or the code of a warning that names it. It is empty if the run says nothing.
func (s summary) about(object metav1.Object) string {
	var said []string
	for _, f := range s.findingsOf(object) {
		said = append(said, strings.TrimSpace(fmt.Sprint(f.Code, " ", f.Outcome, " ", f.Reason)))
	}
	for _, warning := range s.warningsOf(object) {
		said = append(said, string(warning.Code))
	}
	return strings.Join(said, ", ")
}

func (s summary) findingsOf(object metav1.Object) (findings []report.Finding) {
	for _, f := range s.Findings {
		if f.Namespace == object.GetNamespace() && f.Name == object.GetName() {
			findings = append(findings, f)
		}
	}
	return findings
}

// wantIncident fails the test unless the run lists the node's move in that state.
func (s summary) wantIncident(node metav1.Object, state report.IncidentState) {
	s.t.Helper()
	for _, incident := range s.Incidents {
		if incident.Node == node.GetName() && incident.Kind == report.IncidentMoved && incident.State == state {
			return
		}
	}
	s.t.Errorf("the move of %s is not %s: %+v", node.GetName(), state, s.Incidents)
}

// warningsOf returns the warnings that name an object as namespace/name.
func (s summary) warningsOf(object metav1.Object) (warnings []report.Notice) {
	for _, warning := range s.Warnings {
		if strings.Contains(warning.Message, object.GetNamespace()+"/"+object.GetName()) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

const nothing = ""

// want fails the test unless the run says one of allowed about the object, and returns what it says.
func (s summary) want(object metav1.Object, allowed ...string) string {
	s.t.Helper()
	said := s.about(object)
	if !slices.Contains(allowed, said) {
		s.t.Fatalf("of %s the run says %q, want one of %q", object.GetName(), said, allowed)
	}
	return said
}
