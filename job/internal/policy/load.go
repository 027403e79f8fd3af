package policy

import (
	"errors"
	"os"
	"slices"

	"github.com/nodemend/nodemend/job/internal/policy/document"
)

// draft is a policy as parsed, with the line numbers that later errors need.
// After an error it holds what could be read, so that the other errors are still found.
type draft struct {
	Policy
	line int
	// places has an item for each rule.
	places []place
	// selectorLines has an item for each rule with a selector.
	selectorLines []int
	remember      *Remember
	rememberLine  int
	workloads     []workloadDraft
	// isNode is set for a Node manifest. All of them together make one policy.
	isNode bool
	// incomplete is set if an error may hide a workload or a part of remember.
	incomplete bool
}

func (d *draft) addRule(rule *Rule, line int) {
	d.Rules = append(d.Rules, rule)
	d.places = append(d.places, place{line: line})
}

func (d *draft) setSource(at place) {
	d.Source = at.file
	d.line = at.line
	for i := range d.places {
		d.places[i].file = at.file
	}
}

// retireHint follows the errors for a file that may have been cut short, which
// must not pass for a retired policy.
const retireHint = `to retire a policy, keep its name and write "rules: []"`

// Load reads and validates a policy file, a pipe, or the *.yaml, *.yml and
// *.json files of a folder. It joins all errors, each an [*Error], in the order in which
// they were found. Their number and the limits of a file are those of package [document].
func Load(path string) (*Set, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readFolder(path).combine()
	}
	var r reading
	documents, err := readDocuments(path)
	r.addFile(path, documents, err)
	return r.combine()
}

// reading gathers the policies of several files, and their errors.
type reading struct {
	drafts  []draft
	errs    document.Errors
	leftOut []*Error
	// incomplete is set if an error may hide a workload or a part of remember.
	incomplete bool
	// inConfigMap and depth keep what refers to other files from doing so without end.
	inConfigMap bool
	depth       int
}

// fail notes that a file, or a part of it, could not be read at all.
func (r *reading) fail(source string, err error) {
	r.errs.Add(inFile(source, err))
	r.incomplete = true
}

func (r *reading) failAt(at place, format string, args ...any) {
	r.errs.Add(at.errorf(format, args...))
	r.incomplete = true
}

// addFile takes the result of reading the file that the user knows as source.
func (r *reading) addFile(source string, documents []document.Value, readErr error) {
	if readErr != nil {
		r.fail(source, readErr)
		return
	}
	documents = withoutLists(documents)
	if len(documents) == 0 {
		r.fail(source, errors.New("the file is empty; "+retireHint))
		return
	}
	if configMaps := policyConfigMaps(documents); len(configMaps) > 0 && !r.inConfigMap {
		r.addRendered(source, configMaps, documents)
		return
	}
	r.drafts = slices.Grow(r.drafts, len(documents))
	for _, root := range documents {
		if r.errs.IsFull() {
			return
		}
		policy, err := parseDocument(root)
		root.Release()
		policy.setSource(place{source, root.Line()})
		r.errs.Add(inFile(source, err))
		r.drafts = append(r.drafts, policy)
		r.incomplete = r.incomplete || policy.incomplete
	}
}

func readDocuments(path string) ([]document.Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return document.Read(file)
}
