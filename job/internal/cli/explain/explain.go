// Package explain says what nodemend covers, and why it would or would not act. It
// writes nothing and judges no pod or key itself: it asks the checks, after a dry pass.
package explain

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Explainer answers from one dry pass.
type Explainer struct {
	Handle      check.Handle
	PodSelector config.PodSelector
	PodAction   config.PodAction
	// Checks has the state of each check that is turned on, and Findings are what they found.
	Checks   map[report.CheckName]report.CheckResult
	Findings []report.Finding
	// StalePods are those that pod-ip has found.
	StalePods map[types.NamespacedName]bool

	Evictions  Evictions
	Unselected Unselected
	Header     Header
}

// Evictions is what the check pod-ip knows beyond its findings.
type Evictions interface {
	// Hold returns what would keep the pod from being removed, however healthy its node.
	Hold(*cluster.Pod, pods.Choice) (reason report.Reason, held bool)
	// Pace takes the number of live pods of the pod's owner, and of its entry.
	Pace(ctx context.Context, pod *cluster.Pod, choice pods.Choice, ofOwner, ofEntry int) (Pace, error)
	Slots(*cluster.Pod) []Slot
	// Doubts are the warnings of an environment that may be stale.
	Doubts(*cluster.Pod, *cluster.Node) []report.Notice
}

// Unselected is what the check node-address makes of the pods that pod-ip does not judge.
type Unselected interface {
	// Lost returns the addresses that a live pod has and its node lacks.
	Lost(*cluster.Pod, *cluster.Node) (inStatus, inEnvironment address.Set)
	// Finding is that on a stale pod.
	Finding(*corev1.Pod, *cluster.Node) report.Finding
	// Entries returns lines of "workloads" in an order that loads, and fills in each candidate's Line.
	Entries([]*Candidate) []string
}

// Candidate is a workload that an entry could select.
type Candidate struct {
	Ref cluster.Ref
	// Labels are those that all its pods have.
	Labels map[string]string
	// StaleInEnvironment is set if only the environment shows some pod to be stale.
	StaleInEnvironment bool
	// Line stays empty if the pods have no lasting label.
	Line string
}

// Header begins every answer.
type Header struct {
	Kind    string `json:"kind"`
	Context string `json:"context"`
	Server  string `json:"server"`
	Policy  string `json:"policy"`
	// PausedUntil is set while fixes are paused.
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	// Notes qualify the answer.
	Notes []string `json:"notes,omitempty"`
	// Unread says what could not be read, and what is therefore unknown.
	Unread []string `json:"unread,omitempty"`
}

// CouldNotRead notes an error, unless it is nil.
func (h *Header) CouldNotRead(what string, err error) {
	if err == nil {
		return
	}
	if text := fmt.Sprintf("%s: %v", what, err); !slices.Contains(h.Unread, text) {
		h.Unread = append(h.Unread, text)
	}
}

// Pace is how many pods may be out at a time.
type Pace struct {
	AtATime int `json:"atATime"`
	// Shared is set if that counts all the pods of the entry, and not those of one owner.
	Shared bool     `json:"shared,omitempty"`
	After  []string `json:"after,omitempty"`
}

// Slot is an evicted pod whose replacement is not Ready yet.
type Slot struct {
	Node  string    `json:"node"`
	Since time.Time `json:"since"`
}

// Selected says what selects a pod. One of Selector, Entry and MissingPolicy is set.
type Selected struct {
	// Selector is the part of POD_SELECTOR that matches.
	Selector string `json:"selector,omitempty"`
	Entry    string `json:"entry,omitempty"`
	Policy   string `json:"policy,omitempty"`
	// MissingPolicy has an entry for the pod. Other runs load it, and this command has not.
	MissingPolicy string         `json:"missingPolicy,omitempty"`
	Action        policy.Action  `json:"action,omitempty"`
	Restart       policy.Restart `json:"restart,omitempty"`
}

// selectedBy is zero for a pod that nothing selects.
func (e *Explainer) selectedBy(pod *corev1.Pod, choice pods.Choice) Selected {
	switch entry := choice.Entry; {
	case entry != nil:
		return Selected{Entry: entry.Name, Policy: entry.Policy, Action: entry.Action, Restart: entry.Restart}
	case choice.MissingPolicy != "":
		return Selected{MissingPolicy: choice.MissingPolicy}
	case !choice.Selected:
		return Selected{}
	}
	return Selected{Selector: matchingSelector(e.PodSelector, pod.Labels), Action: policy.ActionRepair, Restart: policy.RestartStale}
}

func (e *Explainer) selection() *pods.Selection {
	return pods.NewSelection(e.PodSelector, e.Handle.Policy, e.Handle.Stamps, e.Handle.Client.Now())
}

func (e *Explainer) header(kind string) Header {
	header := e.Header
	header.Kind = kind
	return header
}

// findingsWhere leaves out the changes, which can hold the value of any annotation.
func (e *Explainer) findingsWhere(wanted func(report.Finding) bool) []report.Finding {
	found := []report.Finding{}
	for _, finding := range e.Findings {
		if wanted(finding) {
			finding.Changes = nil
			found = append(found, finding)
		}
	}
	return found
}
