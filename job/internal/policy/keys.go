package policy

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

func (r *Rule) readLabels(fields fileMapping) error {
	_, err := r.declareAll(fields.Get("labels"), nodekey.Label)
	return err
}

func (r *Rule) readAnnotations(fields fileMapping) error {
	annotations := fields.Get("annotations")
	size, err := r.declareAll(annotations, nodekey.Annotation)
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return errors.Join(err,
			annotations.Errorf("the annotations take %d bytes, but a node holds at most %d", size, apivalidation.TotalAnnotationSizeLimitB))
	}
	return err
}

// declareAll declares each entry of a mapping, and returns their size in bytes.
func (r *Rule) declareAll(entries fileValue, keyOf func(name string) nodekey.Key) (int, error) {
	size := 0
	err := eachEntry(entries, func(entry fileEntry) error {
		value, err := entryText(entry)
		if err != nil {
			return err
		}
		if err := r.declare(keyOf(entry.Key), value); err != nil {
			return entry.Errorf("%w", err)
		}
		size += len(entry.Key) + len(value)
		return nil
	})
	return size, err
}

// entryText refuses null, which is an empty value in a manifest but a removal
// in a patch: either guess could be the wrong one.
func entryText(entry fileEntry) (string, error) {
	if entry.Value.IsNull() {
		return "", entry.Errorf(`%.80q has no value; write key: "" for an empty one, or leave the key out`, entry.Key)
	}
	return entry.Value.Text()
}

// declare adds a key to the rule, if both the API server and nodemend allow it.
func (r *Rule) declare(key nodekey.Key, value string) error {
	if err := CheckSyntax(key, value); err != nil {
		return err
	}
	if why, refused := key.Refused(); refused {
		return fmt.Errorf("a rule may not set %s: %s", key, why)
	}
	if err := r.checkPrivilegedLabel(key); err != nil {
		return err
	}
	r.Values.add(key, value)
	return nil
}

// CheckSyntax returns why the API server would refuse a key with that value, or nil.
func CheckSyntax(key nodekey.Key, value string) error {
	if key.Field == report.FieldAnnotation {
		// The server ignores the letter case of an annotation's key, and takes any value.
		return invalid("annotation key", key.Name, content.IsLabelKey(strings.ToLower(key.Name)))
	}
	if problems := content.IsLabelKey(key.Name); len(problems) > 0 {
		return invalid(string(key.Field)+" key", key.Name, problems)
	}
	if problems := content.IsLabelValue(value); len(problems) > 0 {
		return fmt.Errorf("%s: %w", key, invalid("value", value, problems))
	}
	return nil
}

// invalid reports the first problem that a Kubernetes validator found, if any,
// without the examples and the regular expression that it appends.
func invalid(what, text string, problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	problem, _, _ := strings.Cut(problems[0], " (e.g. ")
	return fmt.Errorf("invalid %s %.320q: %s", what, text, problem)
}
