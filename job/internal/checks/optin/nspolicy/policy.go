package nspolicy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const k3kFinalizer = "policy.k3k.io/finalizer"

// policy is a VirtualClusterPolicy.
type policy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              policySpec `json:"spec"`
}

type policySpec struct {
	Level                securityLevel             `json:"podSecurityAdmissionLevel"`
	DisableNetworkPolicy bool                      `json:"disableNetworkPolicy"`
	Quota                *corev1.ResourceQuotaSpec `json:"quota"`
	Limit                *corev1.LimitRangeSpec    `json:"limit"`
	// all holds every field as it was written, for those that are only passed on or not known.
	all fields
}

// fields is a JSON object whose values nodemend need not understand.
type fields map[string]json.RawMessage

// fieldsNotPassedOn are the known fields of a spec that do not go into a Cluster's status.
var fieldsNotPassedOn = []string{"allowedMode", "podSecurityAdmissionLevel", "disableNetworkPolicy", "quota", "limit"}

func (s *policySpec) UnmarshalJSON(text []byte) error {
	type plain policySpec
	if err := kjson.Unmarshal(text, (*plain)(s)); err != nil {
		return err
	}
	if !slices.Contains([]securityLevel{"", privileged, baseline, restricted}, s.Level) {
		return fmt.Errorf("podSecurityAdmissionLevel %q is none of %s, %s and %s", s.Level, privileged, baseline, restricted)
	}
	return json.Unmarshal(text, &s.all)
}

func (p *policy) ref() cluster.Ref { return policies.Named("", p.Name).WithUID(p.UID) }

// validate reports the faults of the policy itself: unknown fields, and a deletion that is stuck.
func (p *policy) validate(k3kRunning bool) (found check.Plan) {
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Spec.all)), func(name string) bool {
		return statusNames[name] != "" || slices.Contains(fieldsNotPassedOn, name)
	})
	if len(unknown) > 0 {
		found.Hold(check.Manual(report.ReasonUnsupported, "the rest of the policy is applied; remove these fields, or run k3k's own controller if you need them"),
			newFinding(p.ref(), codeUnknownField, "nodemend does not know spec."+strings.Join(unknown, ", spec.")))
	}
	if p.DeletionTimestamp != nil && slices.Contains(p.Finalizers, k3kFinalizer) {
		verdict := check.Manual(report.ReasonUnsupported, text.Command(
			"only k3k's controller removes that finalizer; once the policy's Namespaces are cleaned up, remove it with kubectl edit virtualclusterpolicy %s", p.Name))
		if k3kRunning {
			verdict = check.Manual(report.ReasonOtherController, "k3k's controller should remove that finalizer; if this lasts, see its log")
		}
		found.Hold(verdict, newFinding(p.ref(), codePolicyStuck, "its deletion waits for the finalizer "+k3kFinalizer))
	}
	return found
}
