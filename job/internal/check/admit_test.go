package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

type fixedPacer struct {
	Pacer
	available int
}

func (p *fixedPacer) Admit(fixes []*Fix) []*Fix { return fixes[:min(p.available, len(fixes))] }

func fixOf(check report.CheckName, name string) *Fix {
	return &Fix{Object: cluster.Nodes.Named("", name), Findings: []report.Finding{{Check: check}}}
}

func names(fixes []*Fix) (all []string) {
	for _, fix := range fixes {
		all = append(all, fix.Object.Name)
	}
	return all
}

func TestAdmitTakesTurnsWithUrgentFirstAndFailedLast(t *testing.T) {
	urgent, failedLately, failedLongAgo := fixOf("a", "a9"), fixOf("a", "a0"), fixOf("b", "b0")
	urgent.Urgent = true
	failedLately.FailedAt, failedLongAgo.FailedAt = time.Unix(2, 0), time.Unix(1, 0)
	ordered := Order([]*Fix{failedLately, failedLongAgo, fixOf("a", "a1"), fixOf("a", "a2"), urgent, fixOf("b", "b1")})
	want := []string{"a9", "b1", "a1", "a2", "b0", "a0"}
	for maxFixes := range len(want) + 1 {
		if admitted, _ := Admit(ordered, maxFixes); !slices.Equal(names(admitted), want[:maxFixes]) {
			t.Errorf("maxFixes %d admits %v, want %v", maxFixes, names(admitted), want[:maxFixes])
		}
	}
}

func TestAdmitKeepsEveryLimitInAnyInputOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pacers := []Pacer{nil, &fixedPacer{available: random.IntN(3)}, &fixedPacer{available: random.IntN(4)}}
		fixes := make([]*Fix, random.IntN(20))
		for i := range fixes {
			fixes[i] = fixOf(report.CheckName(fmt.Sprint(random.IntN(3))), fmt.Sprint(i))
			fixes[i].Pacer = pacers[random.IntN(len(pacers))]
		}
		maxFixes := random.IntN(15)
		admitted, waiting := Admit(Order(fixes), maxFixes)

		used := map[Pacer]int{}
		hasRoom := func(fix *Fix) bool { return fix.Pacer == nil || used[fix.Pacer] < fix.Pacer.(*fixedPacer).available }
		for _, fix := range admitted {
			if !hasRoom(fix) || slices.Contains(waiting, fix) {
				t.Fatalf("seed %d: %s is over its pacer's bound, or also waits", seed, fix.Object)
			}
			used[fix.Pacer]++
		}
		if len(admitted) > maxFixes || len(admitted)+len(waiting) != len(fixes) {
			t.Fatalf("seed %d: %d admitted and %d waiting of %d, maxFixes %d", seed, len(admitted), len(waiting), len(fixes), maxFixes)
		}
		for _, fix := range waiting {
			if len(admitted) < maxFixes && hasRoom(fix) {
				t.Fatalf("seed %d: %s waits although MaxFixes and its pacer allow it", seed, fix.Object)
			}
		}
		random.Shuffle(len(fixes), func(i, j int) { fixes[i], fixes[j] = fixes[j], fixes[i] })
		if again, _ := Admit(Order(fixes), maxFixes); !slices.Equal(again, admitted) {
			t.Fatalf("seed %d: %v, but shuffled %v", seed, names(admitted), names(again))
		}
	}
}
