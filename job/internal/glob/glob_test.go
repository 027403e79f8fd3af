package glob_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/glob"
)

func TestMatch(t *testing.T) {
	tests := []struct {
		pattern glob.Pattern
		name    string
		want    bool
	}{
		{"gpu-1", "gpu-1", true},
		{"gpu-1", "gpu-10", false},
		{"gpu-1", "a-gpu-1", false},
		{"gpu.1", "gpu-1", false},
		{"gpu-*", "gpu-", true},
		{"gpu-*", "gpu-1.example.com", true},
		{"*", "", true},
		{"**", "example.com/tier", true},
		{"*.csi.*", "topology.ebs.csi.aws.com/zone", true},
		{"*ab", "aab", true},
		{"a*b*c", "abcbd", false},
		{"gpu-?", "gpu-1", true},
		{"gpu-?", "gpu-", false},
		{"gpu-?", "gpu-12", false},
		{"?", "é", true},
		{"*??", "€", false},
		{glob.Pattern(strings.Repeat("*a", 40) + "b"), strings.Repeat("a", 200), false},
	}
	for _, tt := range tests {
		if got := tt.pattern.Match(tt.name); got != tt.want {
			t.Errorf("%q.Match(%q) = %v, want %v", tt.pattern, tt.name, got, tt.want)
		}
	}
}

func TestListMatchesAnyWithoutAllocating(t *testing.T) {
	list := glob.List{"db-1", "gpu-*-?"}
	for name, want := range map[string]bool{"db-1": true, "gpu-eu-1": true, "db-2": false} {
		var got bool
		if allocations := testing.AllocsPerRun(10, func() { got = list.Match(name) }); got != want || allocations > 0 {
			t.Errorf("Match(%q) = %v with %v allocations, want %v with none", name, got, allocations, want)
		}
	}
	if (glob.List{}).Match("db-1") {
		t.Error("an empty list matched")
	}
}

func TestParse(t *testing.T) {
	tests := []struct {
		text, wantErr string
		literal       bool
	}{
		{text: "example.com/a_b", literal: true},
		{text: "gpu-*"},
		{text: "gpu-?"},
		{text: "", wantErr: "empty"},
		{text: "gpu-[12]", wantErr: "only wildcards are * and ?"},
		{text: "gpu-{1,2}", wantErr: "only wildcards are * and ?"},
		{text: "^gpu", wantErr: "only wildcards are * and ?"},
		{text: "a,b", wantErr: "an item of its own"},
		{text: "a b", wantErr: "an item of its own"},
	}
	for _, tt := range tests {
		got, err := glob.Parse(tt.text)
		switch {
		case tt.wantErr != "":
			if err == nil || !strings.Contains(err.Error(), tt.wantErr) {
				t.Errorf("Parse(%q) = %v, want an error with %q", tt.text, err, tt.wantErr)
			}
		case err != nil || string(got) != tt.text || got.IsLiteral() != tt.literal:
			t.Errorf("Parse(%q) = %q (literal: %v), %v", tt.text, got, got.IsLiteral(), err)
		}
	}
}
