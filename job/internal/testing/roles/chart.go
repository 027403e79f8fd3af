package roles

import "github.com/nodemend/nodemend/job/internal/cluster"

// chartRoles is the file from which the chart's templates/rbac.yaml takes every rule.
type chartRoles struct {
	Namespaced chartModes            `yaml:"namespaced"`
	Events     chartModes            `yaml:"events"`
	Search     chartModes            `yaml:"search"`
	Checks     map[string]chartModes `yaml:"checks"`
	// PodGateVerbs are allowed on whichever object POD_GATE names.
	PodGateVerbs []cluster.Verb `yaml:"podGateVerbs,flow"`
}

// chartModes has the rules for readOnly. Otherwise a role gets always, and the list that POD_ACTION names.
type chartModes struct {
	ReadOnly []rule `yaml:"readOnly"`
	Always   []rule `yaml:"always"`
	Evict    []rule `yaml:"evict,omitempty"`
	Delete   []rule `yaml:"delete,omitempty"`
	// Elsewhere has the rules of a Role in each of these namespaces.
	Elsewhere map[string][]rule `yaml:"elsewhere,omitempty"`
}

func (all install) chartRoles() chartRoles {
	chart := chartRoles{
		Namespaced: all.namespaced.chartModes(),
		Events:     all.events.chartModes(),
		Search:     all.search.chartModes(),
		Checks:     map[string]chartModes{},
	}
	for _, r := range all.checks {
		chart.Checks[r.name] = r.chartModes()
	}
	for _, gate := range all.podGate.always {
		chart.PodGateVerbs = append(chart.PodGateVerbs, gate.Verbs...)
	}
	return chart
}

func (r role) chartModes() chartModes {
	return chartModes{ReadOnly: r.readOnly, Always: r.always, Evict: r.toEvict, Delete: r.toDelete, Elsewhere: r.elsewhere}
}
