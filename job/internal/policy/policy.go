// Package policy loads the files that declare what metadata nodes must carry.
package policy

import (
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Set holds the policies of one run. It is safe for concurrent use, and must
// not be changed once a method has been called. A nil Set has no rules.
type Set struct {
	Policies []Policy

	indexOnce sync.Once
	index     index
}

// Policy is a named list of rules.
type Policy struct {
	Name string
	// Source is the file that the policy was read from.
	Source string
	Rules  []*Rule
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
	Values nodekey.Values
	// Uncordon is set by "unschedulable: false".
	Uncordon bool
}
