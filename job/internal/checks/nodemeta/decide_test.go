package nodemeta

import (
	"encoding/json"
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// rebuiltInput is a node with the live keys, whose former Node had the kept ones.
func rebuiltInput(live, kept nodekey.Values, all ...*policy.Rule) memory.Input {
	node := nodeWith(live)
	node.SystemUUID = "machine"
	stored := memory.Record{Snapshot: memory.Snapshot{UID: "former", SystemUUID: "machine", Kept: kept}}
	return inputWith(node, stored, policyOf(all))
}

func ruleSetting(values nodekey.Values) *policy.Rule {
	return &policy.Rule{Policy: "p", Nodes: glob.List{"*"}, Values: policy.NewValues(values)}
}

func TestWhatAHoldStops(t *testing.T) {
	t.Parallel()
	rack := nodekey.Label("rack")
	gpu := nodekey.Taint("gpu", "NoSchedule")
	pending := nodekey.Taint(nodekey.PendingName, "NoSchedule")
	braked := rules.Holds{Brake: &check.Verdict{}}
	onNewPool := &policy.Rule{Policy: "p", Selector: labels.SelectorFromSet(labels.Set{"pool": "new"}), Values: policy.NewValues(nodekey.Values{rack: "a"})}

	for name, tt := range map[string]struct {
		in       memory.Input
		on       rules.Holds
		want     nodekey.Values
		wantHeld int
	}{
		"without one, a rule beats the record": {
			in:   rebuiltInput(nodekey.Values{pending: ""}, nodekey.Values{rack: "old"}, ruleSetting(nodekey.Values{rack: "new"})),
			want: nodekey.Values{rack: "new"},
		},
		"a key whose rule is held is still restored": {
			in: rebuiltInput(nil, nodekey.Values{rack: "old"}, ruleSetting(nodekey.Values{rack: "new"})),
			on: braked, want: nodekey.Values{rack: "old"}, wantHeld: 1,
		},
		"so is a key whose exclusion is held": {
			in: rebuiltInput(nil, nodekey.Values{rack: "old"}, &policy.Rule{Policy: "p", Exclusive: glob.List{"rack"}}),
			on: braked, want: nodekey.Values{rack: "old"}, wantHeld: 1,
		},
		"a held taint keeps the pending taint, and the policy's label waits too": {
			in: rebuiltInput(nodekey.Values{pending: ""}, nil, ruleSetting(nodekey.Values{gpu: "", rack: "a"})),
			on: braked, want: nodekey.Values{pending: ""}, wantHeld: 3,
		},
		"the rule that a held label would select is held too": {
			in: rebuiltInput(nodekey.Values{poolKey: "old"}, nil, ruleSetting(nodekey.Values{poolKey: "new"}), onNewPool),
			on: braked, want: nodekey.Values{poolKey: "old"}, wantHeld: 2,
		},
		"without the record, keys are only added": {
			in: rebuiltInput(nodekey.Values{rack: "old"}, nil, ruleSetting(nodekey.Values{gpu: "", rack: "new"})),
			on: rules.Holds{RecordUnreadable: true}, want: nodekey.Values{gpu: "", rack: "old"}, wantHeld: 1,
		},
	} {
		d := decide(tt.in, tt.on)
		got := applyEdits(rules.KeysOf(tt.in.Node).Values(), d.edits)
		if !maps.Equal(got, tt.want) || len(d.held) != tt.wantHeld {
			t.Errorf("%s: got %v with %d held, want %v with %d", name, got, len(d.held), tt.want, tt.wantHeld)
		}
		for _, e := range d.held {
			if d.Patched.Claims[e.Key] != nil {
				t.Errorf("%s: %s is held, and yet claimed", name, e.Key)
			}
		}
	}
}

func TestOnlyThePatchedRecordTakesThePatchForGranted(t *testing.T) {
	t.Parallel()
	rack := nodekey.Label("rack")
	in := rebuiltInput(nil, nodekey.Values{rack: "a"}, ruleSetting(nodekey.Values{poolKey: "x"}))
	d := decide(in, rules.Holds{})
	if len(d.Unpatched.Former) != 1 || len(d.Unpatched.Claims)+len(d.Unpatched.Kept) > 0 {
		t.Errorf("unpatched = %+v, want the former Node and nothing else", d.Unpatched)
	}
	if len(d.Patched.Former) > 0 || d.Patched.Claims[poolKey] == nil || d.Patched.Kept[rack] != "a" {
		t.Errorf("patched = %+v, want the claim, the restored label and no former Node", d.Patched)
	}
}

func TestDecideLeavesItsInputAlone(t *testing.T) {
	t.Parallel()
	rack := nodekey.Label("rack")
	in := rebuiltInput(nodekey.Values{poolKey: "x"}, nodekey.Values{rack: "a"}, ruleSetting(nodekey.Values{poolKey: "y", rack: "b"}))
	in.Record.SetClaim(poolKey, &rules.Claim{Policy: "p", Value: "x"})
	encoded := func() string {
		text, err := json.Marshal([]memory.Record{in.Record, {Snapshot: memory.Snapshot{Kept: rules.KeysOf(in.Node).Values()}}})
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	before := encoded()
	d := decide(in, rules.Holds{})
	if after := encoded(); len(d.edits) != 2 || after != before {
		t.Errorf("with %d edits, the input went from\n%s\nto\n%s", len(d.edits), before, after)
	}
}

func TestAStoredRecordGoesByItsWriters(t *testing.T) {
	t.Parallel()
	const stored = `{"uid": "former", "systemUUID": "machine", "writer": "kubectl-label",
		"kept": {"label:by-hand": "x", "label:flag": "x", "label:unknown": "x", "taint:flag:NoSchedule": "", "taint:unknown:NoExecute": ""},
		"left": {"annotation:only-named": ""},
		"writers": {"label:flag": "kubelet", "label:unknown": "", "taint:flag:NoSchedule": "rke2", "taint:unknown:NoExecute": ""}}`
	var record memory.Record
	if err := json.Unmarshal([]byte(stored), &record); err != nil {
		t.Fatal(err)
	}
	node := nodeWith(nil)
	node.SystemUUID = "machine"
	d := decide(inputWith(node, record, nil), rules.Holds{})
	want := nodekey.Values{nodekey.Label("by-hand"): "x", nodekey.Label("unknown"): "x"}
	if got := applyEdits(nodekey.Values{}, d.edits); !maps.Equal(got, want) || len(d.Left) != 4 {
		t.Errorf("restored %v and named %v, want %v and the other four", got, d.Left, want)
	}
}
