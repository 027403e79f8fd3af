package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// namedInGroup is how many incidents of one kind and state get a line each, and how many of any list a line names.
const namedInGroup = 3

// DescribeIncidents says in a few lines what happened, and what is left or how it ended. The open ones come first.
// findings must hold the open ones of the whole cluster. Like all text for people, the wording may change between releases.
func DescribeIncidents(incidents []Incident, findings []Finding) (lines []string) {
	for _, state := range []IncidentState{IncidentOpen, IncidentClosed} {
		for _, kind := range IncidentKinds() {
			group := slices.DeleteFunc(slices.Clone(incidents), func(i Incident) bool { return i.State != state || i.Kind != kind })
			size := 1
			if len(group) > namedInGroup {
				size = len(group)
			}
			for part := range slices.Chunk(group, size) {
				lines = append(lines, incidentGroup(part).lines(findings)...)
			}
		}
	}
	return lines
}

// incidentGroup is one or more incidents of one kind and state.
type incidentGroup []Incident

func (g incidentGroup) lines(findings []Finding) []string {
	outcome := g.progress(findings)
	if g[0].State == IncidentClosed {
		outcome = g.ending()
	}
	lines := []string{fmt.Sprintf("%s: %s; %s", g[0].State, g.headline(), outcome)}
	if left := g.distinct(func(i Incident) []string { return i.LeftKeys }); len(left) > 0 {
		lines = append(lines, "  left to their programs: "+firstOf(left, 3*namedInGroup))
	}
	notes := g.distinct(func(i Incident) []string { return i.Notes })
	for _, note := range notes[:min(len(notes), namedInGroup)] {
		lines = append(lines, "  "+note)
	}
	return lines
}

func (g incidentGroup) headline() string {
	if len(g) == 1 {
		return g[0].headline()
	}
	verb := map[IncidentKind]string{IncidentMoved: "moved", IncidentRebuilt: "were rebuilt", IncidentDeparted: "departed"}[g[0].Kind]
	nodes := g.distinct(func(i Incident) []string { return []string{i.Node} })
	return fmt.Sprintf("%d nodes %s (%s)", len(nodes), verb, firstOf(nodes, namedInGroup))
}

func (i Incident) headline() string {
	lost := strings.Join(i.LostAddresses, ", ")
	switch {
	case i.Kind == IncidentRebuilt:
		return i.Node + " was rebuilt"
	case i.Kind == IncidentDeparted && lost != "":
		return i.Node + " departed from " + lost
	case lost == "" || len(i.Addresses) == 0:
		return i.Node + " " + string(i.Kind)
	}
	return fmt.Sprintf("%s moved from %s to %s", i.Node, lost, strings.Join(i.Addresses, ", "))
}

// progress reads as in "31 of 40 healed, 2 need you".
func (g incidentGroup) progress(findings []Finding) string {
	byNode := make(map[string]Incident, len(g))
	healed := 0
	for _, i := range g {
		byNode[i.Node] = i
		for _, count := range i.Mended {
			healed += count
		}
	}
	var left Counts
	for _, f := range findings {
		belongs := slices.ContainsFunc(f.AllNodes(), func(node string) bool {
			i, found := byNode[node]
			return found && i.Owns(f)
		})
		if belongs && f.Outcome != OutcomeFixed {
			left.Found++
			left.add(f.Outcome)
		}
	}
	line := fmt.Sprintf("%d of %d healed", healed, healed+left.Found)
	switch forYou := left.Manual + left.Failed; {
	case left.Found == 0:
		return line + ", and a run has yet to check the rest"
	case forYou == 1:
		return line + ", 1 needs you"
	case forYou > 1:
		return fmt.Sprintf("%s, %d need you", line, forYou)
	}
	return line
}

func (g incidentGroup) ending() string {
	mended := map[Code]int{}
	var took time.Duration
	for _, i := range g {
		took = max(took, i.Until.Sub(i.Since))
		for code, count := range i.Mended {
			mended[code] += count
		}
	}
	var parts []string
	for _, code := range slices.Sorted(maps.Keys(mended)) {
		parts = append(parts, fmt.Sprintf("%d %s", mended[code], code))
	}
	line := "nothing is left after " + took.Round(time.Second).String()
	if len(parts) > 0 {
		line += "; mended " + strings.Join(parts, ", ")
	}
	return line
}

func (g incidentGroup) distinct(of func(Incident) []string) (all []string) {
	for _, i := range g {
		all = append(all, of(i)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func firstOf(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
