package text

import (
	"testing"

	"github.com/nodemend/nodemend/report"
)

func TestPhrases(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clip("12345678", 8), "12345678"},
		{Clip("123456789", 8), "12345..."},
		{Clip("1234é6789", 8), "1234..."},
		{Count(0, "rule"), "0 rules"},
		{Count(1, "rule"), "1 rule"},
		{List(nil), ""},
		{List([]string{"a"}), "a"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{Object(report.Finding{Kind: "Node", Name: "n1"}), "Node n1"},
		{Object(report.Finding{Kind: "Pod", Namespace: "default", Name: "web"}), "Pod default/web"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
