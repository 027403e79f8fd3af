package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/nodemend/nodemend/job/internal/text"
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

func readEnvironment() map[string]string {
	environment := map[string]string{}
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		environment[variable] = value
	}
	return environment
}

// unknownVariables refuses the near misses of settings that hold writes back. Of the others it only warns,
// because Kubernetes injects such variables for a Service called nodemend. A value may be a secret, so none is shown.
func unknownVariables(environment map[string]string) (warnings []report.Notice, err error) {
	for _, variable := range strayVariables(environment) {
		miss, message := nearMiss(variable), unknownVariable(variable)
		switch {
		case miss != nil && miss.meant.isTarget():
			err = errors.Join(err, miss)
		case miss != nil:
			err = errors.Join(err, &IgnorableError{miss})
		case message != "":
			warnings = append(warnings, report.Notice{Code: report.NoticeUnknownSetting, Message: message})
		}
	}
	return warnings, err
}

// unknownVariable returns "" for one that has nothing to do with nodemend.
func unknownVariable(variable string) string {
	name, ours := strings.CutPrefix(strings.ToUpper(variable), variablePrefix)
	s, isNear := settingMeantBy(variable)
	if !ours && !isNear {
		return ""
	}
	guess, isGuessed := text.Nearest(name, Names())
	advice := "--help lists the settings"
	switch {
	case isNear && !s.hasVariable():
		advice = "use the flag --" + s.flag()
	case isNear:
		advice = "did you mean " + s.variable() + "?"
	case isGuessed:
		advice = "did you mean " + variablePrefix + guess + "?"
	}
	return fmt.Sprintf("%s is not a setting and is ignored; %s", shownVariable(variable), advice)
}
