package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/capped"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// TestLimitsHoldUnderACap goes far past each limit, where a late check would be costly.
func TestLimitsHoldUnderACap(t *testing.T) {
	repeated := func(start, part string, count int) func() string {
		return func() string { return start + strings.Repeat(part, count) }
	}
	aliases := func(first string, levels int) func() string {
		return func() string {
			var text strings.Builder
			fmt.Fprintf(&text, "- &n0 %s\n", first)
			for i := range levels {
				fmt.Fprintf(&text, "- &n%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*n%d,", i), 10))
			}
			return text.String()
		}
	}
	for name, tt := range map[string]struct {
		text  func() string
		cause string
	}{
		"size":            {repeated("", " ", 2*maxBytes), "limit of 4 MiB"},
		"entries":         {repeated("[", "a,", maxBytes/2-1), "limit of 1000000 fields"},
		"entries in JSON": {repeated(`{"a":[`, "0,", maxBytes/2-3), "limit of 1000000 fields"},
		"nesting":         {repeated("", "[", maxValues/2), "limit of 64 levels"},
		"nesting in JSON": {repeated("", `{"a":`, maxValues/4), "limit of 64 levels"},
		"aliased values":  {aliases("a", 30), "limit of 1000000 values"},
		"aliased text":    {aliases(strings.Repeat("a", 1<<20), 5), "limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			capped.Run(t, capped.Limits{MemoryMiB: 256, CPUSeconds: 10}, func() {
				_, err := policy.Load(write(t, t.TempDir(), "policy.yaml", tt.text()))
				if _, ok := errors.AsType[*policy.Error](err); !ok || !strings.Contains(err.Error(), tt.cause) {
					t.Errorf("got %v, want a *policy.Error with %q", err, tt.cause)
				}
			})
		})
	}
}
