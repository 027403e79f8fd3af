package policy_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// withRemember returns a policy whose remember is on line 5.
func withRemember(fields string) string { return header + "rules: []\nremember: {" + fields + "}\n" }

func TestRemember(t *testing.T) {
	tests := map[string]func(want *policy.Remember){
		"":                                     func(*policy.Remember) {},
		"enabled: ~, identity: ~, keepFor: ~":  func(*policy.Remember) {},
		"enabled: false":                       func(r *policy.Remember) { r.Enabled = false },
		"cordon: true":                         func(r *policy.Remember) { r.Cordon = true },
		"identity: name":                       func(r *policy.Remember) { r.Identity = policy.IdentityName },
		"keepFor: 1h30m":                       func(r *policy.Remember) { r.KeepFor = 90 * time.Minute },
		"keepFor: 7d":                          func(r *policy.Remember) { r.KeepFor = 168 * time.Hour },
		`annotations: ["a.io/*", Rack]`:        func(r *policy.Remember) { r.Annotations = glob.List{"a.io/*", "Rack"} },
		`ignore: "*.a.io/*", include: "b.io*"`: func(r *policy.Remember) { r.Ignore, r.Include = glob.List{"*.a.io/*"}, glob.List{"b.io*"} },
	}
	plain := load(t, header+"rules: []")
	if plain.Remember != nil {
		t.Errorf("a policy without remember has %+v", plain.Remember)
	}
	for fields, change := range tests {
		want := &policy.Remember{Policy: "prod", Enabled: true, Identity: policy.IdentityMachine, KeepFor: 720 * time.Hour}
		change(want)
		set := load(t, withRemember(fields))
		if diff := cmp.Diff(want, set.Remember); diff != "" {
			t.Errorf("{%s} (-want +got):\n%s", fields, diff)
		}
		if set.Digest() != plain.Digest() {
			t.Errorf("{%s} changed the digest", fields)
		}
	}
}

func TestBadRemember(t *testing.T) {
	wantRefusals(t, []refusal{
		{"no rules", header + "remember: {}", 1, `write "rules: []"`},
		{"a switch", header + "rules: []\nremember: false", 5, "remember must be a mapping"},
		{"unknown field", withRemember("keep_for: 1h"), 5, `did you mean "keepFor"?`},
		{"identity", withRemember("identity: uuid"), 5, "one of [machine name]"},
		{"enabled", withRemember("enabled: maybe"), 5, "true or false"},
		{"zero", withRemember("keepFor: 0"), 5, "must be positive"},
		{"negative", withRemember("keepFor: -1d"), 5, "must be positive"},
		{"no unit", withRemember("keepFor: 30"), 5, "as 30d"},
		{"weeks", withRemember("keepFor: 2w"), 5, "as 30d"},
		{"overflow", withRemember("keepFor: 213504d"), 5, "invalid keepFor"},
		{"a bare domain", withRemember("ignore: a.io/"), 5, "can match no key"},
		{"a regular expression", withRemember(`include: "^a"`), 5, "only wildcards"},
	})
}
