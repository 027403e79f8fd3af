package config

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// decode parses text, which is trimmed and not empty, into a new value of the setting's type.
func (s setting) decode(text string) (reflect.Value, error) {
	value := reflect.New(s.Type)
	var err error
	switch target := value.Interface().(type) {
	case *bool:
		*target, err = parseBool(text)
	case *int:
		*target, err = s.parseInt(text)
	case *time.Duration:
		*target, err = s.parseDuration(text)
	case *slog.Level:
		*target, err = parseLevel(text)
	case *[]report.CheckName:
		*target, err = parseChecks(text)
	case *glob.List:
		*target, err = parseGlobs(text)
	case interface{ Set(text string) error }:
		err = target.Set(text)
	default:
		text, err = s.parseString(text)
		value.Elem().SetString(text)
	}
	return value.Elem(), err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "on", "1":
		return true, nil
	case "false", "f", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func (s setting) parseInt(text string) (int, error) {
	least, most := must(strconv.Atoi(s.Tag.Get("min"))), must(strconv.Atoi(s.Tag.Get("max")))
	zeroIsOff := least > 0 && s.Tag.Get("default") == "0"
	n, err := strconv.Atoi(text)
	switch {
	case err == nil && (least <= n && n <= most || n == 0 && zeroIsOff):
		return n, nil
	case zeroIsOff:
		return 0, fmt.Errorf("must be 0, or a whole number from %d to %d", least, most)
	}
	return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
}

func (s setting) parseDuration(text string) (time.Duration, error) {
	least, most := s.Tag.Get("min"), s.Tag.Get("max")
	d, err := time.ParseDuration(text)
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		if _, err := time.ParseDuration(text + "s"); err == nil {
			return 0, fmt.Errorf("needs a unit, as in %[1]ss or %[1]sm", text)
		}
	}
	if err != nil || d < must(time.ParseDuration(least)) || d > must(time.ParseDuration(most)) {
		return 0, fmt.Errorf("must be a duration from %s to %s, such as 45s or 2m30s", least, most)
	}
	return d, nil
}

func parseLevel(text string) (slog.Level, error) {
	switch strings.ToLower(text) {
	case "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warn", "warning":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return 0, errors.New("must be debug, info, warn or error")
}

func (s setting) parseString(text string) (string, error) {
	if oneOf := s.Tag.Get("oneof"); oneOf != "" {
		words, word := strings.Split(oneOf, "|"), strings.ToLower(text)
		if !slices.Contains(words, word) {
			return "", fmt.Errorf("must be %s", strings.Join(words, " or "))
		}
		return word, nil
	}
	if format := s.Tag.Get("format"); format != "" {
		return text, formats[format](text)
	}
	return text, nil
}
