package memory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const (
	// maxNewValueBytes is about what a whole ledger holds, so a run could record no more.
	maxNewValueBytes = 16 << 20
	// maxShortValueBytes is the length up to which a value does not count towards that.
	maxShortValueBytes = 256
	// maxPeoplesAnnotationBytes bounds the annotations of one node that are recorded without remember.annotations.
	maxPeoplesAnnotationBytes = 8 << 10
)

// tooLongToRecord stands in for a value beyond maxNewValueBytes. It is longer than any
// record may be, so it is never stored or written, and a rule that would replace it is held.
var tooLongToRecord = sync.OnceValue(func() string { return "(too long to record)" + strings.Repeat(" ", 1<<20) })

// annotationUse picks the annotations that a decision can depend on, from each large node as it is listed.
type annotationUse struct {
	memory *Memory
	// newValues are those kept so far that no rule and no record holds anyway.
	newValues     map[string]bool
	newValueBytes int
}

func (u *annotationUse) keep(node *cluster.Node, kept map[string]string) {
	m := u.memory
	if node.Name == m.request.Node {
		maps.Copy(kept, node.Annotations) // a person may ask for any key of its past
		return
	}
	known, exclusive := m.knownValues(node.Name)
	remembered := m.rememberedAnnotations()
	for _, name := range slices.Sorted(maps.Keys(node.Annotations)) {
		value := node.Annotations[name]
		values, isKnown := known[nodekey.Annotation(name)]
		switch {
		case slices.Contains(values, value), nodekey.NamesControllerKeys(name):
			kept[name] = value
		case isKnown, remembered.Match(name), exclusive.Match(name):
			kept[name] = u.withinRoom(value)
		}
	}
	keepPeoples(node, kept)
}

// keepPeoples keeps the shortest of people's annotations, and the names of the rest.
// It stops only where the record would report that it has no room for the names.
func keepPeoples(node *cluster.Node, kept map[string]string) {
	var names []string
	for name := range node.Annotations {
		key := nodekey.Annotation(name)
		listed := key.Listed(false)
		isToolsNote := listed.Class == nodekey.Passing && listed.Rewritten
		if node.WriterOf(key).Kind() == nodekey.Tool && !isToolsNote {
			names = append(names, name)
		}
	}
	size := func(name string) int { return len(name) + len(node.Annotations[name]) }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(a, b)) })
	valueRoom, nameRoom := maxPeoplesAnnotationBytes, maxSpareBytes
	for _, name := range names {
		valueRoom -= size(name)
		switch _, isKept := kept[name]; {
		case valueRoom >= 0:
			kept[name] = node.Annotations[name]
		case !isKept && nameRoom >= 0:
			kept[name] = ""
			nameRoom -= len(name)
		}
	}
}

func (u *annotationUse) withinRoom(value string) string {
	switch {
	case len(value) <= maxShortValueBytes, u.newValues[value]:
	case u.newValueBytes+len(value) > maxNewValueBytes:
		return tooLongToRecord()
	default:
		u.newValues[value] = true
		u.newValueBytes += len(value)
	}
	return value
}

// knownValues returns the values that a node's record, or a rule that may match it, has for each key.
func (m *Memory) knownValues(node string) (known map[nodekey.Key][]string, exclusive glob.List) {
	known = map[nodekey.Key][]string{}
	add := func(values nodekey.Values) {
		for key, value := range values {
			known[key] = append(known[key], value)
		}
	}
	addClaims := func(owned rules.Ownership) {
		for key, claimed := range owned.Claims {
			if claimed != nil {
				known[key] = append(known[key], claimed.Value)
			}
		}
	}
	for _, rule := range m.policies.RulesFor(node) {
		add(rule.Values.Map())
		exclusive = append(exclusive, rule.Exclusive...)
	}
	stored, _ := m.records.Get(node)
	for _, snapshot := range stored.snapshots() {
		add(snapshot.Kept)
		addClaims(snapshot.Ownership)
	}
	if stored.Intent != nil {
		addClaims(*stored.Intent)
	}
	return known, exclusive
}

// rememberedAnnotations covers the loaded settings and the stored ones, since a run may go by either.
func (m *Memory) rememberedAnnotations() glob.List {
	stored, _ := settingRecords(m.ledger).Get(rememberRecord)
	if m.policies == nil || m.policies.Remember == nil {
		return stored.Annotations
	}
	return slices.Concat(stored.Annotations, m.policies.Remember.Annotations)
}
