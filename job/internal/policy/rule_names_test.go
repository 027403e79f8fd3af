package policy_test

import "testing"

func TestAWrittenNameClashesOnlyWithTheSameDefaultName(t *testing.T) {
	t.Parallel()
	wantRefusals(t, []refusal{
		{"written first", withRules(`name: "#2", nodes: a`, "nodes: a"), 6, `duplicate rule name "#2", first on line 5`},
		{"written last", withRules("nodes: a", `name: "#1", nodes: a`), 6, `duplicate rule name "#1", first on line 5`},
		{"beyond the rules", withRules(`name: "#9", nodes: a`, `name: "#9", nodes: a`), 6, `duplicate rule name "#9", first on line 5`},
	})
	load(t, withRules("nodes: a", `name: "#01", nodes: a`, `name: "#+1", nodes: a`, `name: "1", nodes: a`))
}
