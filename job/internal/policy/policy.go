// Package policy loads the files that declare what metadata nodes must carry, and which pods to look after.
package policy

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/glob"
)

// Set holds the policies of one run. It is safe for concurrent use, and must
// not be changed once a method has been called. A nil Set has no rules.
type Set struct {
	Policies []Policy
	// Remember is nil if no policy has it. It is not part of the digest.
	Remember *Remember

	// places says where each rule is written, in the order of the policies and their rules.
	places []place
	// leftOut tells of files and documents that look like part of the policy, and were not read.
	leftOut []*Error

	digestOnce sync.Once
	digest     string
	indexOnce  sync.Once
	index      index
}

// Has reports whether a policy of that name is loaded.
func (s *Set) Has(policyName string) bool {
	return s != nil && slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.Name == policyName })
}

// HasRules reports whether a policy of that name is loaded and has the field "rules", even if
// empty. Only such a policy may give keys back: one without it may be a file that was cut short.
func (s *Set) HasRules(policyName string) bool {
	return s != nil && slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.Name == policyName && !p.RulesOmitted })
}

// Policy is a named list of rules and of workloads.
type Policy struct {
	Name string
	// Source is the file that the policy was read from.
	Source string
	Rules  []*Rule
	// Workloads are in the order of the file.
	Workloads []*Workload
	// RulesOmitted is set if the file has workloads and no field "rules".
	RulesOmitted bool
	// Captured is set if the rules may be copies of live nodes, as in Metis's file and Node manifests. See [Set.KeepsLive].
	Captured bool
}

// Rule declares keys for the nodes that match both Nodes and Selector.
type Rule struct {
	// Policy is the name of the policy that holds the rule.
	Policy string
	// Name is unique in its policy. It defaults to the rule's position, as "#3".
	Name string
	// Nodes is empty if the rule chooses by Selector alone.
	Nodes glob.List
	// Selector is nil if the rule chooses by Nodes alone.
	Selector labels.Selector
	// Values holds the labels, annotations and taints, and [nodekey.Cordon] for
	// "unschedulable: true".
	Values Values
	// Exclusive matches the names of the keys to remove if no rule declares them.
	Exclusive glob.List
	// Uncordon is set by "unschedulable: false".
	Uncordon bool
	// Once sets Values one time on each Node object. It never comes with Exclusive.
	Once bool
}
