package check

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/report"
)

// Order returns the fixes in the order in which they may start: urgent ones
// first, and last those that failed before, so that they starve no other.
func Order(fixes []*Fix) []*Fix {
	ordered := slices.Clone(fixes)
	slices.SortFunc(ordered, func(a, b *Fix) int {
		return cmp.Or(
			a.FailedAt.Compare(b.FailedAt),
			cmp.Compare(urgency(b), urgency(a)),
			cmp.Compare(a.Object.Namespace, b.Object.Namespace),
			cmp.Compare(a.Object.Name, b.Object.Name),
			cmp.Compare(a.Object.Kind, b.Object.Kind),
			cmp.Compare(a.Check(), b.Check()),
		)
	})
	return ordered
}

func urgency(fix *Fix) int {
	if fix.Urgent {
		return 1
	}
	return 0
}

// Admit splits ordered fixes into those that may start now, at most maxFixes of
// them and as far as their pacers allow, and the rest. The checks take turns
// among the fixes that could start, so a check whose fixes wait gives up no share.
func Admit(ordered []*Fix, maxFixes int) (admitted, waiting []*Fix) {
	if maxFixes <= 0 {
		return nil, ordered
	}
	paced := map[*Fix]bool{}
	for pacer, fixes := range ByPacer(ordered) {
		for _, fix := range pacer.Admit(slices.DeleteFunc(fixes, (*Fix).Blocked)) {
			paced[fix] = true
		}
	}
	turns := map[report.CheckName]int{}
	turn := map[*Fix]int{}
	for _, fix := range ordered {
		if fix.Blocked() || fix.Pacer != nil && !paced[fix] {
			continue
		}
		turn[fix] = turns[fix.Check()]
		turns[fix.Check()]++
		admitted = append(admitted, fix)
	}
	slices.SortStableFunc(admitted, func(a, b *Fix) int {
		return cmp.Or(a.FailedAt.Compare(b.FailedAt), cmp.Compare(turn[a], turn[b]), cmp.Compare(a.Check(), b.Check()))
	})
	for _, fix := range admitted[min(maxFixes, len(admitted)):] {
		delete(turn, fix)
	}
	if len(turn) == 0 {
		return nil, ordered
	}
	waiting = make([]*Fix, 0, len(ordered)-len(turn))
	for _, fix := range ordered {
		if _, starts := turn[fix]; !starts {
			waiting = append(waiting, fix)
		}
	}
	return admitted[:len(turn)], waiting
}

// ByPacer returns the fixes that have a pacer, in their order.
func ByPacer(fixes []*Fix) map[Pacer][]*Fix {
	paced := map[Pacer][]*Fix{}
	for _, fix := range fixes {
		if fix.Pacer != nil {
			paced[fix.Pacer] = append(paced[fix.Pacer], fix)
		}
	}
	return paced
}
