package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/nodemend/nodemend/job/internal/nearest"
	"github.com/nodemend/nodemend/report"
)

// readVariables returns each variable's text by the name of its setting.
//
// envconfig fills a copy of [Settings] in which every field is a string. Given the
// real types, it would stop at the first bad value, even one that a flag overrides,
// skip the default for an empty one, and read 010 as eight.
func readVariables() (map[string]string, error) {
	settings := slices.DeleteFunc(slices.Clone(allSettings()), func(s setting) bool { return !s.hasVariable() })
	fields := make([]reflect.StructField, len(settings))
	for i, s := range settings {
		fields[i] = reflect.StructField{Name: s.Name, Type: reflect.TypeFor[string](), Tag: `split_words:"true"`}
	}
	spec := reflect.New(reflect.StructOf(fields))
	if err := envconfig.Process(envPrefix, spec.Interface()); err != nil {
		return nil, fmt.Errorf("reading the environment: %w", err)
	}
	texts := make(map[string]string, len(settings))
	for i, s := range settings {
		texts[s.name] = strings.TrimSpace(spec.Elem().Field(i).String())
	}
	return texts, nil
}

// unknownVariables warns of likely typos. They cannot be errors, because Kubernetes
// injects such variables for a Service called nodemend. A value may be a secret, so
// none is shown.
func unknownVariables() []report.Notice {
	known := Names()
	var warnings []report.Notice
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		variable, value, _ := strings.Cut(entry, "=")
		name, ours := strings.CutPrefix(strings.ToUpper(variable), variablePrefix)
		isSetting := variable == variablePrefix+name && slices.Contains(known, name)
		if !ours || isSetting || strings.TrimSpace(value) == "" {
			continue
		}
		warnings = append(warnings, report.Notice{
			Code:    report.NoticeUnknownSetting,
			Message: fmt.Sprintf("%s is not a setting and is ignored; %s", variable, variableAdvice(name, known)),
		})
	}
	return warnings
}

func variableAdvice(name string, known []string) string {
	for _, s := range allSettings() {
		if s.name == name && !s.hasVariable() {
			return "use the flag --" + s.flag()
		}
	}
	if meant, ok := nearest.Name(name, known); ok {
		return "did you mean " + variablePrefix + meant + "?"
	}
	return "--help lists the settings"
}
