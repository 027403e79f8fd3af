package nodemeta

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// A run holds every change that it plans or reports until it ends, and a policy can ask for a
// thousand on each of thousands of nodes. So the nodes with many share an allowance of memory.
// Past it, such a node is reported in short, and its patch waits for a later run. No patch
// is made with its changes unlisted, since other checks learn from them what becomes of a node.

const (
	// Nodes without a patch have an allowance of their own, so that lasting findings hold up no fix.
	bytesForPatches = 48 << 20
	bytesForReports = 16 << 20
	// A node that needs at most ownBytes takes nothing from either.
	ownBytes = 4 << 10

	// These estimate the memory of one change without its key and values, and of one conflict's finding.
	bytesPerChange   = 256
	bytesPerConflict = 1 << 10

	// A warning names that many left-off keys, within the allowance and past it.
	leftKeysNamed, leftKeysNamedInShort = 100, 3
)

var tooManyChanges = check.Deferred(report.ReasonWaiting, "this run has planned as many changes as it can hold, so a later one takes this node")

// allowance counts the bytes that have been taken.
type allowance struct{ patches, reports int }

// take reports whether there is room to report the decision in full. The first node always has room.
func (a *allowance) take(d *decision) bool {
	bytes := d.reportBytes()
	if bytes <= ownBytes {
		return true
	}
	taken, limit := &a.reports, bytesForReports
	if len(d.edits) > 0 {
		taken, limit = &a.patches, bytesForPatches
	}
	if *taken >= limit {
		return false
	}
	*taken += bytes
	return true
}

func (d *decision) reportBytes() int {
	bytes := min(len(d.left), leftKeysNamed) * bytesPerChange
	for _, edits := range [][]edit{d.edits, d.waiting.awaitingProviderID, d.waiting.identityChanged, d.waiting.renamed} {
		for _, e := range edits {
			bytes += e.reportBytes()
		}
	}
	for _, e := range d.held {
		bytes += e.reportBytes()
	}
	for _, c := range d.conflicts {
		bytes += bytesPerConflict
		for _, side := range c.candidates[:min(len(c.candidates), sidesNamed)] {
			bytes += shownBytes(side.value)
		}
	}
	return bytes
}

func (e edit) reportBytes() int {
	return bytesPerChange + len(e.key.Name) + shownBytes(e.from) + shownBytes(e.to)
}

// shownBytes counts a value once in its finding, and twice more for the summary that is encoded from it.
func shownBytes(value *string) int {
	if value == nil {
		return 0
	}
	return 3 * min(len(*value), maxShownBytes)
}

// inShort drops the changes of one node's findings, whose messages count them, and all conflicts but the first.
func inShort(findings []report.Finding) []report.Finding {
	isConflict := func(f report.Finding) bool { return f.Reason == report.ReasonRuleConflict }
	var short []report.Finding
	conflicts := 0
	for _, f := range findings {
		if len(f.Changes) > 0 {
			f.Changes = nil
			f.Message += "; the changes are too many to list"
		}
		if isConflict(f) {
			conflicts++
		}
		if !isConflict(f) || conflicts == 1 {
			short = append(short, f)
		}
	}
	if conflicts > 1 {
		short[slices.IndexFunc(short, isConflict)].Message += fmt.Sprintf("; they also disagree on %s", text.Count(conflicts-1, "more key"))
	}
	return short
}
