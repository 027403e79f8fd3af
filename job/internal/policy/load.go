package policy

import (
	"bytes"
	"errors"
	"os"
	"path"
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
// they were found.
func Load(path string) (*Set, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readFolder(path).combine()
	}
	var r reading
	documents, err := r.reader.readPath(path)
	r.addFile(path, documents, err)
	return r.combine()
}

// LoadFile is [Load] for the content of one file, which the user knows as source.
func LoadFile(source string, content []byte) (*Set, error) {
	var r reading
	documents, err := r.reader.read(bytes.NewReader(content), 0)
	r.addFile(source, documents, err)
	return r.combine()
}

// LoadFiles is [Load] for the folder that a mount makes of a ConfigMap's keys.
func LoadFiles(source string, files map[string][]byte) (*Set, error) {
	var r reading
	read := func(content []byte) ([]fileValue, error) { return r.reader.read(bytes.NewReader(content), 0) }
	r.addFolder(folderOf(files, read, func(name string) string { return path.Join(source, name) }), place{file: source})
	return r.combine()
}

// reading gathers the policies of several files, and their errors.
type reading struct {
	reader fileReader
	// tooLarge is set once the size has been refused, which is said only once.
	tooLarge bool
	drafts   []draft
	errs     errorList
	leftOut  []*Error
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
func (r *reading) addFile(source string, documents []fileValue, readErr error) {
	if r.tooLarge {
		return
	}
	if readErr != nil {
		r.tooLarge = errors.Is(readErr, errTooLarge)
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
	for _, root := range documents {
		if r.errs.IsFull() {
			return
		}
		policy, err := parseDocument(root)
		policy.setSource(place{source, root.Line()})
		r.errs.Add(inFile(source, err))
		r.drafts = append(r.drafts, policy)
		r.incomplete = r.incomplete || policy.incomplete
	}
}
