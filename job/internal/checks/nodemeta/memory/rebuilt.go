package memory

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// noteRebuild begins the incident of a machine that has registered again, and adds what its restore leaves off.
// Each cause holds only until the node's record is stored, so nothing is told twice.
func (m *Memory) noteRebuild(in *Input, next *NextRecords) {
	name := in.Node.Name
	rebuilt := report.Incident{Node: name, Kind: report.IncidentRebuilt}
	begins := false
	if in.stored.UID != in.Node.UID {
		begins, rebuilt.Notes = m.judgeNewNode(in)
	}
	if next.Unpatched.SeenRenamed && !in.Record.SeenRenamed {
		begins = true
		rebuilt.Notes = append(rebuilt.Notes, name+" was registered as "+in.kin.oldName)
		m.dropIfKeyless(in.kin.oldName)
	}
	if !begins && len(next.Left) == 0 {
		return
	}

	var unwanted []LeftKey
	for _, l := range next.Left {
		switch l.to {
		case toItsProgram:
			rebuilt.LeftKeys = append(rebuilt.LeftKeys, l.key.String())
		case toNobody:
			unwanted = append(unwanted, l)
		case toAPerson: // the finding names it
		}
	}
	if len(unwanted) > 0 {
		rebuilt.Notes = append(rebuilt.Notes, "left off on purpose: "+describeLeft(unwanted))
	}
	if !begins && m.rebuilding[name] {
		m.incidents.Amend(rebuilt)
		return
	}
	m.incidents.Begin(rebuilt)
}

// judgeNewNode says whether a Node that is new to the record is worth an incident. A name that has only passed on is not.
func (m *Memory) judgeNewNode(in *Input) (begins bool, notes []string) {
	isThisMachine := func(s Snapshot) bool { return !m.isNewMachine(in.Node, &Record{Snapshot: s}) }
	switch {
	case len(in.asked.borrowed) > 0:
		return true, nil
	case in.stored.UID == "":
		return false, nil
	case slices.ContainsFunc(in.stored.snapshots(), isThisMachine):
		return true, nil
	case len(in.stored.peoplesKeys()) == 0:
		return false, nil
	case in.match(in.stored.Snapshot) == matchNameReused:
		return true, []string{text.Command("%s is another instance, so it gets none of the old one's keys unless you run nodemend restore %[1]s", in.Node.Name)}
	}
	return true, nil
}

// peoplesKeys are the kept keys that no policy has set, and that a person did or may have.
func (s *Snapshot) peoplesKeys() nodekey.Values {
	keys := nodekey.Values{}
	for key, value := range s.Kept {
		by := s.writerOf(key)
		if key != nodekey.Cordon && s.Claims[key] == nil && (by == "" || by.Kind() == nodekey.Tool) {
			keys[key] = value
		}
	}
	return keys
}
