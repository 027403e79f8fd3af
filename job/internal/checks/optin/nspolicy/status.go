package nspolicy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// statusNames maps the fields that a policy passes on to their names in a Cluster's status.policy.
var statusNames = map[string]string{
	"defaultPriorityClass":  "priorityClass",
	"defaultNodeSelector":   "nodeSelector",
	"defaultServerAffinity": "serverAffinity",
	"defaultAgentAffinity":  "agentAffinity",
	"sync":                  "sync",
	"securityContext":       "securityContext",
	"runtimeClassName":      "runtimeClassName",
	"hostUsers":             "hostUsers",
}

// prunedError names the fields that the server dropped from a patch.
type prunedError struct {
	fields []string
	// keptOthers is set if the rest of the patch changed the object.
	keptOthers bool
}

func (e *prunedError) Error() string { return droppedVerdict(e.fields).Detail }

func droppedVerdict(fields []string) check.Verdict {
	verdict := check.Manual(report.ReasonUnsupported, "install a version of the CRD clusters.k3k.io that has these fields, or take them out of the policy")
	verdict.Detail = "unsupported by this CRD: the server does not keep " + strings.Join(fields, ", ")
	return verdict
}

// virtualCluster is a k3k Cluster.
type virtualCluster struct {
	Metadata cluster.Identity `json:"metadata"`
	Status   *clusterStatus   `json:"status"`
}

type clusterStatus struct {
	Policy fields `json:"policy"`
}

func (v *virtualCluster) ref() cluster.Ref { return v.Metadata.As(virtualClusters) }

func (v *virtualCluster) applied() fields {
	if v.Status == nil {
		return nil
	}
	return v.Status.Policy
}

func (v *virtualCluster) policyName() (name string) {
	err := json.Unmarshal(v.applied()["name"], &name)
	if err != nil {
		return ""
	}
	return name
}

func (v *virtualCluster) wanted(bound *policy) fields {
	wanted := fields{}
	if v.policyName() == bound.Name {
		maps.Copy(wanted, v.applied()) // for what a newer k3k put there
	}
	for inSpec, inStatus := range statusNames {
		delete(wanted, inStatus)
		if value, set := bound.Spec.all[inSpec]; set {
			wanted[inStatus] = value
		}
	}
	if sameJSON(wanted["nodeSelector"], []byte("{}")) {
		delete(wanted, "nodeSelector")
	}
	if wanted["priorityClass"] == nil {
		wanted["priorityClass"] = cluster.JSON("")
	}
	wanted["name"] = cluster.JSON(bound.Name)
	return wanted
}

// syncStatus returns the write, if one is needed, that makes the status say what the policy does.
func (v *virtualCluster) syncStatus(bound *policy) []write {
	wanted := v.wanted(bound)
	wrong := differences(v.applied(), wanted)
	if len(wrong) == 0 {
		return nil
	}
	// A merge patch would keep the keys that a selector has lost.
	operation := cluster.Operation{Op: cluster.OpAdd, Path: "/status/policy", Value: cluster.JSON(wanted)}
	if v.Status == nil {
		operation.Path = "/status"
		operation.Value = cluster.JSON(clusterStatus{Policy: wanted})
	}
	return v.patchStatus(operation, wanted, fmt.Sprintf("status.policy differs from policy %s in %s", bound.Name, strings.Join(wrong, ", ")))
}

// droppedFields names what the status lacks, if that is only what the CRD drops. A patch would then change nothing.
func (v *virtualCluster) droppedFields(bound *policy, schema *cluster.Schema) []string {
	if schema == nil {
		return nil
	}
	wanted := v.wanted(bound)
	var kept virtualCluster
	err := json.Unmarshal(schema.Prune(cluster.JSON(map[string]clusterStatus{"status": {Policy: wanted}})), &kept)
	if err != nil || len(differences(v.applied(), kept.applied())) > 0 {
		return nil
	}
	return differences(v.applied(), wanted)
}

// clearStatus returns the write, if one is needed, that takes the policy out of the status.
func (v *virtualCluster) clearStatus() []write {
	if v.applied() == nil {
		return nil
	}
	return v.patchStatus(cluster.Operation{Op: cluster.OpRemove, Path: "/status/policy"}, nil, "it has a status.policy, but its Namespace is not bound")
}

func (v *virtualCluster) patchStatus(operation cluster.Operation, wanted fields, message string) []write {
	// Unlike a failed "test", a stale resourceVersion is answered as a conflict.
	guard := cluster.Operation{Op: cluster.OpReplace, Path: "/metadata/resourceVersion", Value: cluster.JSON(v.Metadata.ResourceVersion)}
	send := func(ctx context.Context, client *cluster.Client) error {
		stored, err := cluster.Patch[virtualCluster](ctx, client, v.ref().Sub("status"), types.JSONPatchType, []cluster.Operation{guard, operation})
		if err != nil {
			return err
		}
		if lost := differences(stored.applied(), wanted); len(lost) > 0 {
			return &prunedError{fields: lost, keptOthers: stored.Metadata.ResourceVersion != v.Metadata.ResourceVersion}
		}
		return nil
	}
	return []write{{object: v.ref(), finding: newFinding(v.ref(), codeClusterStatus, message), desiredDigest: check.Digest(wanted), send: send}}
}

// differences names the fields that the two do not share.
func differences(a, b fields) []string {
	names := asSet(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))
	return slices.DeleteFunc(names, func(name string) bool { return sameJSON(a[name], b[name]) })
}

func sameJSON(a, b json.RawMessage) bool {
	var first, second any
	firstErr := json.Unmarshal(a, &first)
	secondErr := json.Unmarshal(b, &second)
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
