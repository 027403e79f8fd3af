package policy

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

var taintFields = []string{"key", "value", "effect"}

func (r *Rule) readTaints(fields fileMapping) error {
	declared := map[nodekey.Key]bool{}
	return eachTaint(fields.Get("taints"), taintFields, func(key nodekey.Key, value string) error {
		if declared[key] {
			return fmt.Errorf("duplicate %s", key)
		}
		declared[key] = true
		return r.declare(key, value)
	})
}

// captureTaints drops a repeat, since nobody chose to write it.
func (r *Rule) captureTaints(taints fileValue, known []string) error {
	captured := nodekey.Values{}
	return eachTaint(taints, known, func(key nodekey.Key, value string) error {
		_, refused := key.Refused()
		earlier, isRepeat := captured[key]
		switch {
		case refused, isRepeat && earlier == value:
			return nil
		case isRepeat:
			return fmt.Errorf("duplicate %s", key)
		}
		captured[key] = value
		return r.declare(key, value)
	})
}

// eachTaint hands each taint of a list to add.
func eachTaint(taints fileValue, known []string, add func(key nodekey.Key, value string) error) error {
	return each(taints.Items(), func(item fileValue) error {
		taint, err := parseTaint(item, known)
		if err != nil {
			return err
		}
		if err := add(nodekey.Taint(taint.Key, taint.Effect), taint.Value); err != nil {
			return item.Errorf("%w", err)
		}
		return nil
	})
}

// parseTaintString reads kubectl's form, key[=value]:Effect.
func parseTaintString(item fileValue) (corev1.Taint, error) {
	text, err := item.Text()
	if err != nil {
		return corev1.Taint{}, err
	}
	pair, effect, hasEffect := strings.Cut(text, ":")
	switch {
	case strings.HasSuffix(text, "-"):
		return corev1.Taint{}, item.Errorf("taint %.80q ends in -, but a rule lists only the taints that a node must have", text)
	case !hasEffect:
		return corev1.Taint{}, item.Errorf("taint %.80q has no effect; write key=value:NoSchedule or key:NoSchedule", text)
	}
	var taint corev1.Taint
	taint.Key, taint.Value, _ = strings.Cut(pair, "=")
	taint.Effect, err = oneOf("effect", effect, nodekey.Effects)
	if err != nil {
		return corev1.Taint{}, item.Errorf("%w", err)
	}
	return taint, nil
}

func parseTaint(item fileValue, known []string) (taint corev1.Taint, err error) {
	if !item.IsMapping() {
		return parseTaintString(item)
	}
	err = item.ReadFields(known, func(fields fileMapping) error {
		var keyErr, valueErr, effectErr error
		taint.Key, keyErr = fields.Get("key").Text()
		taint.Value, valueErr = fields.Get("value").OptionalText()
		taint.Effect, effectErr = parseChoice(fields, "effect", nodekey.Effects)
		return errors.Join(keyErr, valueErr, effectErr)
	})
	return taint, err
}
