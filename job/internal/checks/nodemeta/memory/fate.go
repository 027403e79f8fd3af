package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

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

// fateOf goes by the key alone, for where its value is not at hand.
func (f keyFilter) fateOf(key nodekey.Key, by nodekey.Writer) fate { return f.fateOfValue(key, "", by) }

func (f keyFilter) fateOfValue(key nodekey.Key, value string, by nodekey.Writer) fate {
	listed := key.Listed(f.onCloud)
	if value != "" && value == listed.OptOut {
		listed = nodekey.Listing{}
	}
	return fate{whyLeftOff: f.whyLeftOff(key, by, listed), rewritten: f.isRewritten(key, by, listed)}
}

// isRewritten errs towards no, since such a key is not even named.
func (f keyFilter) isRewritten(key nodekey.Key, by nodekey.Writer, listed nodekey.Listing) bool {
	switch kind := by.Kind(); {
	case f.controllerKeys.Has(key):
		return true
	case kind == nodekey.Agent && key.Field != report.FieldTaint: // of a taint, the writer is an inference
		return true
	case kind == nodekey.Tool && key.Field == report.FieldLabel: // a person had to set it, so no program did
		_, byKubelet := key.Refused()
		return byKubelet
	}
	return listed.Rewritten
}

// whyLeftOff asks the settings, then what overrules the writer, then the writer, and last the list.
func (f keyFilter) whyLeftOff(key nodekey.Key, by nodekey.Writer, listed nodekey.Listing) string {
	switch kind := by.Kind(); {
	case key.Reserved():
		return "it steers nodemend itself"
	case key == nodekey.Cordon && !f.Cordon:
		return "remember.cordon is off"
	case f.includes(key):
		return ""
	case key != nodekey.Cordon && f.Ignore.Match(key.Name):
		return ignored

	case listed.Class == nodekey.Passing:
		return listed.Reason
	case f.controllerKeys.Has(key):
		return "another controller lists it as its own"

	case kind == nodekey.Tool:
		return ""
	case kind == nodekey.Registration:
		return "the node had registered with it, so its configuration decides"
	case by == nodekey.Outage:
		return "it came while the node was down"
	case kind != nodekey.Undecided:
		return "the program " + string(by) + " wrote it, and should write it again"

	case listed.Class == nodekey.Others:
		return listed.Reason
	case key.Effect == corev1.TaintEffectNoExecute && by != nodekey.Self:
		return evictsOnAGuess
	case f.isUnchosenAnnotation(key):
		return "no person is known to have set it, and remember.annotations does not match it"
	}
	return ""
}

func (f keyFilter) isUnchosenAnnotation(key nodekey.Key) bool {
	return key.Field == report.FieldAnnotation && !f.Annotations.Match(key.Name)
}

// includes takes a key that no rule may declare only by its full name, or "*" would bring back a fencing taint.
// For the same reason it takes an annotation only if remember.annotations does too.
func (f keyFilter) includes(key nodekey.Key) bool {
	if len(f.Include) == 0 || key == nodekey.Cordon || f.isUnchosenAnnotation(key) {
		return false
	}
	if _, refused := key.Refused(); refused {
		return slices.Contains(f.Include, glob.Pattern(key.Name))
	}
	return f.Include.Match(key.Name)
}

// fateAsRecorded is [keyFilter.fateOfValue], but while the settings are unknown, a key stays what the snapshot says it is.
func (f keyFilter) fateAsRecorded(snapshot *Snapshot, key nodekey.Key, value string, by nodekey.Writer) fate {
	found := f.fateOfValue(key, value, by)
	switch {
	case !f.Unknown:
	case has(snapshot.Kept, key):
		return fate{}
	case has(snapshot.Left, key) && found.restored():
		return fate{whyLeftOff: notRememberedThen}
	}
	return found
}

// fateOnNode is the fate of a key that the node has, or is about to get.
func (in *Input) fateOnNode(key nodekey.Key, value string, by nodekey.Writer) fate {
	found := in.filter.fateAsRecorded(&in.Record.Snapshot, key, value, by)
	if !found.restored() || !in.filter.isUnchosenAnnotation(key) {
		return found
	}
	isCut := in.live.HoldsValue(key, value) && !in.Node.HasWholeAnnotation(key.Name)
	if isCut || len(value) > maxPeoplesAnnotationBytes && !holdsValue(in.Record.Kept, key, value) {
		return fate{whyLeftOff: "the node's annotations are too long to record, and remember.annotations does not match it"}
	}
	return found
}

const (
	notRememberedThen = "it was not to be remembered when it was recorded"
	ignored           = "remember.ignore matches it"
	evictsOnAGuess    = "it evicts pods, and no person is known to have set it"
)
