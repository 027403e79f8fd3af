package memory

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// keyFilter says which keys of one node are restored.
type keyFilter struct {
	*rememberSettings
	onCloud        bool
	controllerKeys nodekey.ControllerKeys
}

func (r *rememberSettings) filterFor(node *cluster.Node) keyFilter {
	return keyFilter{
		rememberSettings: r,
		onCloud:          cloudID(node.ProviderID) != "" || node.Initializing(),
		controllerKeys:   nodekey.ControllerKeysIn(node.Annotations),
	}
}

// fate is what becomes of a key when its node is rebuilt.
type fate struct {
	// whyLeftOff is empty for a key that is restored.
	whyLeftOff string
	// rewritten is set if something is sure to write it again, so that it need not be named.
	rewritten bool
}

func (f fate) restored() bool { return f.whyLeftOff == "" }

func (f keyFilter) fateOf(key nodekey.Key, by nodekey.Writer) fate {
	listed := key.Listed(f.onCloud)
	return fate{
		whyLeftOff: f.whyLeftOff(key, by, listed),
		rewritten:  listed.Rewritten || by.Kind() == nodekey.Agent || f.controllerKeys.Has(key),
	}
}

// whyLeftOff asks the settings, then what overrules the writer, then the writer, and last the list.
func (f keyFilter) whyLeftOff(key nodekey.Key, by nodekey.Writer, listed nodekey.Listing) string {
	switch kind := by.Kind(); {
	case key.Reserved():
		return "it steers nodemend itself"
	case key == nodekey.Cordon && !f.Cordon:
		return "remember.cordon is off"
	case key.Field == report.FieldAnnotation && !f.Annotations.Match(key.Name):
		return "remember.annotations does not match it" // some annotations trigger actions
	case f.includes(key):
		return ""
	case key != nodekey.Cordon && f.Ignore.Match(key.Name):
		return "remember.ignore matches it"

	case listed.Class == nodekey.Passing:
		return listed.Reason
	case f.controllerKeys.Has(key):
		return "another controller lists it as its own"

	case kind == nodekey.Tool:
		return ""
	case kind != nodekey.Undecided:
		return "the program " + string(by) + " wrote it, and should write it again"

	case listed.Class == nodekey.Others:
		return listed.Reason
	}
	return ""
}

// includes takes a key that no rule may declare only by its full name, or "*" would bring back a fencing taint.
func (f keyFilter) includes(key nodekey.Key) bool {
	if len(f.Include) == 0 || key == nodekey.Cordon {
		return false
	}
	if _, refused := key.Refused(); refused {
		return slices.Contains(f.Include, glob.Pattern(key.Name))
	}
	return f.Include.Match(key.Name)
}

// fateAsRecorded is [keyFilter.fateOf], but while the settings are unknown, a key stays what the snapshot says it is.
func (f keyFilter) fateAsRecorded(snapshot *Snapshot, key nodekey.Key, by nodekey.Writer) fate {
	found := f.fateOf(key, by)
	switch {
	case !f.Unknown:
	case has(snapshot.Kept, key):
		return fate{}
	case has(snapshot.Left, key) && found.restored():
		return fate{whyLeftOff: notRememberedThen}
	}
	return found
}

const notRememberedThen = "it was not to be remembered when it was recorded"
