package explain

import (
	"strings"
	"testing"
)

func TestATableFitsThePageAndLosesNothing(t *testing.T) {
	t.Parallel()
	var p page
	p.table([][]string{{"A", "B", "C"}, {strings.Repeat("é", 253), "1", strings.Repeat("x-", 70)}})
	for line := range strings.Lines(p.String()) {
		if widthOf(strings.TrimSpace(line)) > pageWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	if strings.Count(p.String(), "é") != 253 || strings.Count(p.String(), "x") != 70 {
		t.Errorf("a cell was cut:\n%s", p.String())
	}
}
