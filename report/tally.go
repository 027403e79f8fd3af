package report

import (
	"cmp"
	"slices"
)

// Tally sorts the findings, so that their order does not depend on how they were
// gathered, and recomputes Counts and each check's Found from them. Findings must be
// complete. It replaces nil lists and maps by empty ones, and leaves Status alone.
func (s *Summary) Tally() {
	s.fillNils()
	slices.SortFunc(s.Findings, compareFindings)

	s.Counts = Counts{Found: len(s.Findings)}
	for name, result := range s.Checks {
		result.Found = 0
		s.Checks[name] = result
	}
	for _, f := range s.Findings {
		s.Counts.add(f.Outcome)
		result := s.Checks[f.Check]
		result.State = cmp.Or(result.State, StateRan)
		result.Found++
		s.Checks[f.Check] = result
	}
}

func (c *Counts) add(outcome Outcome) {
	switch outcome {
	case OutcomeFixed:
		c.Fixed++
	case OutcomePlanned:
		c.Planned++
	case OutcomeDeferred:
		c.Deferred++
	case OutcomeManual:
		c.Manual++
	case OutcomeFailed:
		c.Failed++
	}
}

// fillNils keeps null out of the JSON.
func (s *Summary) fillNils() {
	if s.Checks == nil {
		s.Checks = map[CheckName]CheckResult{}
	}
	if s.Incidents == nil {
		s.Incidents = []Incident{}
	}
	if s.Findings == nil {
		s.Findings = []Finding{}
	}
	if s.Warnings == nil {
		s.Warnings = []Notice{}
	}
	if s.Errors == nil {
		s.Errors = []Notice{}
	}
}

// compareFindings looks at every field, so that no tie is left to the order of the input.
func compareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(a.Node, b.Node),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Check, b.Check),
		cmp.Compare(a.Code, b.Code),
		cmp.Compare(a.Outcome, b.Outcome),
		cmp.Compare(a.Reason, b.Reason),
		cmp.Compare(a.Workload, b.Workload),
		cmp.Compare(a.Message, b.Message),
		cmp.Compare(a.Hint, b.Hint),
		slices.Compare(a.Nodes, b.Nodes),
		a.Since.Compare(b.Since),
		slices.CompareFunc(a.Changes, b.Changes, compareChanges),
	)
}

func compareChanges(a, b Change) int {
	return cmp.Or(
		cmp.Compare(a.Field, b.Field),
		cmp.Compare(a.Key, b.Key),
		compareValues(a.From, b.From),
		compareValues(a.To, b.To),
	)
}

// compareValues puts an absent value first.
func compareValues(a, b *string) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	return cmp.Compare(*a, *b)
}
