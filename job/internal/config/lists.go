package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// isListSeparator accepts white space too, so that a list can be another command's output.
func isListSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func parseGlobs(text string) (glob.List, error) {
	var list glob.List
	for item := range strings.FieldsFuncSeq(text, isListSeparator) {
		pattern, err := glob.Parse(item)
		if err != nil {
			return nil, err
		}
		list = append(list, pattern)
	}
	if len(list) == 0 {
		return nil, errors.New("must hold at least one name or glob")
	}
	return list, nil
}

func parseChecks(text string) ([]report.CheckName, error) {
	var checks []report.CheckName
	for item := range strings.FieldsFuncSeq(strings.ToLower(text), isListSeparator) {
		if check := report.CheckName(item); !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	if len(checks) == 0 {
		return nil, errors.New("must name at least one check")
	}
	return checks, nil
}

// rejectUnknownChecks passes any value that is not a list of checks.
func rejectUnknownChecks(value reflect.Value, known []report.CheckName) error {
	checks, _ := reflect.TypeAssert[[]report.CheckName](value)
	var unknown []string
	for _, check := range checks {
		if slices.Contains(known, check) {
			continue
		}
		complaint := fmt.Sprintf("unknown check %q", check)
		if meant, ok := text.Nearest(string(check), known); ok {
			complaint += fmt.Sprintf(" (did you mean %s?)", meant)
		}
		unknown = append(unknown, complaint)
	}
	if len(unknown) == 0 {
		return nil
	}
	names := make([]string, len(known))
	for i, check := range known {
		names[i] = string(check)
	}
	return fmt.Errorf("%s; the checks are %s", strings.Join(unknown, ", "), strings.Join(names, ", "))
}

// Words is a list of plain values.
type Words []string

// Set parses values separated by commas or white space.
func (w *Words) Set(text string) error {
	*w = strings.FieldsFunc(text, isListSeparator)
	return nil
}
