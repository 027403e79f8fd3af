package policy

import "github.com/nodemend/nodemend/job/internal/policy/document"

// each reads every item, and returns all the errors.
func each[T any](items []T, read func(T) error) error {
	var errs document.Errors
	for _, item := range items {
		errs.Add(read(item))
	}
	return errs.Err()
}

// eachItem reads every item of an optional list, and returns all the errors.
func eachItem(items document.Value, read func(document.Value) error) error {
	var errs document.Errors
	for _, item := range items.All() {
		errs.Add(read(item))
	}
	return errs.Err()
}

// eachEntry reads every entry of an optional mapping, and returns all the errors.
func eachEntry(entries document.Value, read func(document.Entry) error) error {
	mapping, err := entries.OptionalMapping()
	var errs document.Errors
	errs.Add(err, each(mapping.Entries, read))
	return errs.Err()
}
