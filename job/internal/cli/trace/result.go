package trace

import (
	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/report"
)

// Result is what a search found, and what it could not look at. Its JSON is the command's output.
type Result struct {
	Kind string `json:"kind"`
	// Node is set if the addresses are those that it has lost.
	Node      string      `json:"node,omitempty"`
	Addresses address.Set `json:"addresses"`
	// Complete is whether NotSearched is empty.
	Complete    bool     `json:"complete"`
	Searched    Counts   `json:"searched"`
	Holders     []Holder `json:"holders"`
	NotSearched []Gap    `json:"notSearched"`
	// Skipped are the resources that are never requested.
	Skipped []string `json:"skipped"`
}

// Counts are the kinds that were listed to their end, and the objects that were seen.
type Counts struct {
	Kinds   int `json:"kinds"`
	Objects int `json:"objects"`
}

// Holder is an object that holds one of the addresses.
type Holder struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Resource   string          `json:"resource"`
	Namespace  string          `json:"namespace,omitempty"`
	Name       string          `json:"name"`
	Fields     []address.Field `json:"fields"`
}

// Gap is a resource that could not be listed to its end, or an API whose resources are not known.
type Gap struct {
	// Name reads as in deployments.apps for a resource, and metrics.k8s.io/v1beta1 for an API.
	Name    string        `json:"name"`
	Reason  report.Reason `json:"reason"`
	Message string        `json:"message"`
}
