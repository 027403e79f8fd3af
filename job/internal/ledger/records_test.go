package ledger

import (
	"strings"
	"testing"
)

const soundSection = `{
"n1":{"uid":"1","kept":{"label:rack":"r\"1\u00e9\\"},"once":["label:a"],"complete":true},
"n2":{"pod":[1700000000,-1],"replaced":null}
}
`

func TestASectionThatIsCutAnywhereIsDamaged(t *testing.T) {
	t.Parallel()
	whole := strings.TrimSpace(soundSection)
	for length := range len(whole) {
		if all, ok := parseRecords(whole[:length]); ok {
			t.Errorf("%q was read as %q", whole[:length], all)
		}
	}
}
