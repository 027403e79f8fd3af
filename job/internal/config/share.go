package config

import (
	"errors"
	"strconv"
	"strings"
)

// Share is a number of things, or a percentage of them.
type Share struct {
	Amount  int
	Percent bool
}

// Set parses a number such as "3" or a percentage such as "25%".
func (s *Share) Set(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.Atoi(strings.TrimSpace(digits))
	if err != nil || amount < 1 || percent && amount > 100 {
		return errors.New("must be a whole number from 1, or a percentage from 1% to 100%")
	}
	*s = Share{Amount: amount, Percent: percent}
	return nil
}

// Of returns the share of total, rounded down. It is at least 1, so that small groups make progress.
func (s Share) Of(total int) int {
	if s.Percent {
		return max(1, total*s.Amount/100)
	}
	return max(1, s.Amount)
}

// String returns the share in the form that Set reads.
func (s Share) String() string {
	if s.Percent {
		return strconv.Itoa(s.Amount) + "%"
	}
	return strconv.Itoa(s.Amount)
}
