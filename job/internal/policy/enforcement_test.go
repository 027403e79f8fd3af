package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/glob"
)

func TestExclusiveAndOnce(t *testing.T) {
	longDomain := strings.Repeat("example.", 10) + "com*"
	tests := []struct {
		fields    string
		exclusive glob.List
		once      bool
	}{
		{`exclusive: ["a.io/*", tier]`, glob.List{"a.io/*", "tier"}, false},
		{`exclusive: "*", once: false`, glob.List{"*"}, false},
		{"exclusive: " + longDomain, glob.List{glob.Pattern(longDomain)}, false},
		{"once: true, exclusive: []", nil, true},
	}
	for _, tt := range tests {
		rule := load(t, withRules("nodes: a, "+tt.fields)).Policies[0].Rules[0]
		if !slices.Equal(rule.Exclusive, tt.exclusive) || rule.Once != tt.once {
			t.Errorf("{%s} gave %+v", tt.fields, rule)
		}
	}
}

func TestBadExclusiveAndOnce(t *testing.T) {
	wantRefusals(t, []refusal{
		{"both", withRules("nodes: a, once: true, exclusive: a"), 5, "both once and exclusive"},
		{"an effect", withRules(`nodes: a, exclusive: "a:NoSchedule"`), 5, "no value or effect"},
		{"a value", withRules(`nodes: a, exclusive: "a=*"`), 5, "no value or effect"},
		{"a switch", withRules("nodes: a, exclusive: true"), 5, "takes patterns"},
		{"once", withRules("nodes: a, once: twice"), 5, "true or false"},
	})
}
