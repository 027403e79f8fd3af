package policy_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func FuzzTaint(f *testing.F) {
	for _, seed := range []string{"k:NoSchedule", "example.com/k=v:prefernoschedule", "k=:NoExecute", "k:NoSchedule-", "k=v", "k=a=b:NoSchedule", ":"} {
		f.Add(seed)
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		set, err := policy.Load(write(t, folder, "policy.yaml", withRules("nodes: [a], taints: ["+strconv.QuoteToASCII(text)+"]")))
		if err != nil {
			if _, ok := errors.AsType[*policy.Error](err); !ok {
				t.Fatalf("got %#v, want a *policy.Error", err)
			}
			return
		}
		values := set.Policies[0].Rules[0].Values.Map()
		if len(values) != 1 {
			t.Fatalf("one taint gave %v", values)
		}
		for key, value := range values {
			wantTaint(t, text, key, value)
		}
		wantRoundTrip(t, folder, set.Policies[0])
	})
}

func wantTaint(t *testing.T, text string, key nodekey.Key, value string) {
	t.Helper()
	if len(content.IsLabelKey(key.Name))+len(content.IsLabelValue(value)) > 0 || !slices.Contains(nodekey.Effects, key.Effect) {
		t.Errorf("the API server would refuse %s with the value %q", key, value)
	}
	pair, effect, _ := strings.Cut(text, ":")
	samePair := pair == key.Name+"="+value || pair == key.Name && value == ""
	if !samePair || !strings.EqualFold(effect, string(key.Effect)) {
		t.Errorf("%q was read as %s with the value %q", text, key, value)
	}
	var back nodekey.Key
	stored, err := key.MarshalText()
	if err != nil || back.UnmarshalText(stored) != nil || back != key {
		t.Errorf("%s comes back from the ledger as %s (%v)", key, back, err)
	}
}
