package config

import (
	"fmt"
	"testing"
)

func TestShareOf(t *testing.T) {
	tests := []struct {
		text        string
		total, want int
	}{
		{"10%", 0, 1}, {"10%", 9, 1}, {"10%", 29, 2}, {"10%", 30, 3}, {"100%", 7, 7}, {"3", 100, 3}, {"3", 1, 3},
	}
	for _, test := range tests {
		var share Share
		if err := share.Set(test.text); err != nil {
			t.Fatal(err)
		}
		if got := share.Of(test.total); got != test.want {
			t.Errorf("%s of %d is %d, want %d", test.text, test.total, got, test.want)
		}
	}
}

func TestSelectorsMatch(t *testing.T) {
	tests := []struct {
		name    string
		matches func(map[string]string) bool
		want    bool
	}{
		{"zero pod selector", PodSelector{}.Matches, false},
		{"every pod", podSelector("*").Matches, true},
		{"second alternative", podSelector("app=dns;app=typha").Matches, true},
		{"half of an alternative", podSelector("app=typha,zone=b").Matches, false},
		{"empty alternatives", podSelector(";app=dns; ;,").Matches, false},
		{"zero node selector", Selector{}.Matches, true},
		{"matching node", nodeSelector("zone in (a,b)").Matches, true},
		{"other node", nodeSelector("!zone").Matches, false},
	}
	for _, test := range tests {
		if got := test.matches(map[string]string{"app": "typha", "zone": "a"}); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}

func TestValuesPrintAsTheyAreWritten(t *testing.T) {
	for text, value := range map[string]interface {
		fmt.Stringer
		Set(text string) error
	}{
		"*": &PodSelector{}, "a=b,c;!d": &PodSelector{}, "a!=b": &Selector{},
		"things.example.com/a": &PodGate{}, "nodes/a": &PodGate{}, "5": &Share{}, "5%": &Share{},
	} {
		if err := value.Set(text); err != nil || value.String() != text {
			t.Errorf("%q prints as %q, error %v", text, value, err)
		}
	}
}
