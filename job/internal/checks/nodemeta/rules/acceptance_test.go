package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestWhenAnAcceptanceLapses(t *testing.T) {
	t.Parallel()
	// A step loads the digest a or b, or none, or approves a, or sets the clock forward. Only a's first load accepts it.
	for steps, want := range map[string]bool{
		"a 2160h a":                    true,
		"b 1m a 2160h none 2160h a":    true,
		"a 1m b 23h b a":               true,
		"a 1m b 20h a b 20h a b 20h a": true,
		"a 1m b 25h b a":               false,
		"a 1m b 2160h a":               false,
		"a 1m b 2160h none a":          false,
		"a 1m b 960h b -960h a":        false,
		"a 1m b -960h b 960h a":        false,
		"a 1m b 1m new-lease 2160h a":  false,
		"b 1m a 1m new-lease 2160h a":  true,
		"b 1m approve 1h b 1h a":       true,
		"b 1m approve 2160h a":         true,
		"b 1m approve 25h b a":         false,
		"a 1m b 23h approve 23h b a":   true,
		"a 1m b 2160h approve 1m b a":  true,
		"a 1m b 2160h APPROVE b 1m a":  true,
	} {
		c := &Brake{ledger: ledger.Empty("test"), stamps: ledger.Stamps{}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
		for step := range strings.FieldsSeq(steps) {
			var err error
			switch step {
			case "a", "b":
				c.loadDigest(step)
				_, seen := digestRecords(c.ledger).Get(step)
				err = recordDigest(c.ledger, step, !seen, c.now)
			case "none":
				c.loadDigest("")
			case "approve":
				err = putDigest(c.ledger, "a", true, c.now)
			case "APPROVE":
				c.options.Approve = "a"
			case "new-lease":
				c.stamps = ledger.Stamps{}
			default:
				var by time.Duration
				by, err = time.ParseDuration(step)
				c.now = c.now.Add(by)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if known, _ := digestRecords(c.ledger).Get("a"); known.Accepted != want {
			t.Errorf("%s: accepted is %v", steps, known.Accepted)
		}
	}
}

func TestStoredDigestsOpenWhole(t *testing.T) {
	t.Parallel()
	ledgertest.OpensWhole[digestRecord](t, digestSection)
}
