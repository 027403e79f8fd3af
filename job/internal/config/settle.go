package config

import (
	"fmt"
	"time"
)

// usualSettle outlasts the delay with which a Node reports a new address.
const usualSettle = 90 * time.Second

// fitSettle gives SETTLE its default, which leaves half of TIMEOUT for the repairs.
func (l *Loaded) fitSettle(chosen bool) error {
	switch {
	case !l.UntilClean:
	case !chosen:
		l.Settle = min(usualSettle, l.Timeout/2)
	case l.Settle >= l.Timeout:
		// Neither setting has a say in which cluster a command acts on.
		return &IgnorableError{fmt.Errorf("SETTLE (%s) must be shorter than TIMEOUT (%s), or UNTIL_CLEAN could never succeed; raise TIMEOUT", l.Settle, l.Timeout)}
	}
	return nil
}
