package policy

import (
	"errors"
	"fmt"
	"os"

	"github.com/nodemend/nodemend/job/internal/policy/document"
)

// draft is a policy with the lines that the checks across rules report.
type draft struct {
	Policy
	line          int
	selectorLines map[*Rule]int
}

// Load reads and validates a policy file, a pipe, or the *.yaml, *.yml and
// *.json files of a folder. Every error is an [*Error]. The limits of a file are
// those of package [document].
func Load(path string) (*Set, error) {
	drafts, err := readPath(path)
	if err != nil {
		return nil, err
	}
	if err := checkSinglePolicy(drafts); err != nil {
		return nil, err
	}
	if err := checkStableSelectors(drafts); err != nil {
		return nil, err
	}
	set := &Set{}
	for _, draft := range drafts {
		set.Policies = append(set.Policies, draft.Policy)
	}
	return set, nil
}

func readPath(path string) ([]draft, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	if info.IsDir() {
		return readFolder(path)
	}
	return readFile(path, path)
}

// readFile reads the file at path, which the user knows as source.
func readFile(path, source string) ([]draft, error) {
	documents, err := readDocuments(path)
	if err != nil {
		return nil, inFile(source, err)
	}
	if len(documents) == 0 {
		return nil, inFile(source, errors.New(`the file is empty; to retire a policy, keep its name and write "rules: []"`))
	}
	drafts := make([]draft, len(documents))
	for i, root := range documents {
		if drafts[i], err = parsePolicy(root); err != nil {
			return nil, inFile(source, err)
		}
		drafts[i].Source = source
	}
	return drafts, nil
}

func readDocuments(path string) ([]document.Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return document.Read(file)
}

func checkSinglePolicy(drafts []draft) error {
	if len(drafts) < 2 {
		return nil
	}
	first, second := drafts[0], drafts[1]
	return &Error{File: second.Source, Line: second.line, Cause: fmt.Errorf(
		"only one policy can be loaded, but %q follows %q (%s:%d); put their rules into one",
		second.Name, first.Name, first.Source, first.line)}
}
