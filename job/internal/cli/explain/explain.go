// Package explain says what nodemend covers, and why it would or would not act. It
// writes nothing and judges no pod or key itself: it reads the snapshot and the plan of a run.
package explain

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodeaddr"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Explainer answers from one snapshot.
type Explainer struct {
	Handle         check.Handle
	PodSelector    config.PodSelector
	PodAction      config.PodAction
	MaxUnavailable config.Share
	// HealsPods is set if the check pod-ip is turned on. PodIP is nil if it is not, or has failed.
	HealsPods bool
	PodIP     *podip.Observed
	// Findings are those of a dry run. The overview needs none.
	Findings []report.Finding
	Header   Header
}

// podsJudged reports whether pod-ip has looked at the selected pods.
func (e *Explainer) podsJudged() bool { return e.PodIP != nil && e.PodIP.WaitingFor() == "" }

// judgeUnselected judges a pod that pod-ip has not, as node-address does.
func (e *Explainer) judgeUnselected(pod *cluster.Pod, node *cluster.Node) pods.Verdict {
	if node == nil {
		return pods.Verdict{}
	}
	return pods.Judge(pod, node, nodeaddr.Evidence(e.Handle, pod, node))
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
