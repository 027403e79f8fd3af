package track

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

func TestARunOverOneNodeKeepsAnObjectsFindingsOnOthers(t *testing.T) {
	on := func(node string) report.Finding {
		return report.Finding{Check: "c", Code: "x", Outcome: report.OutcomeManual, Kind: "Tenant", Name: "amber", Node: node}
	}
	l, start := ledger.Empty("test"), time.Unix(1000, 0)
	for i, found := range [][]report.Finding{{on("w1"), on("w2")}, {on("w1")}} {
		checked := func(f report.Finding, _ Origin) bool { return f.Node == "w1" }
		if err := OpenFindings(l).Update(found, func(report.CheckName) Origin { return Origin{} }, checked, start.Add(time.Duration(i)*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	if open := OpenFindings(l).All(); len(open) != 2 || !open[0].Since.Equal(start) || !open[1].Since.Equal(start) {
		t.Errorf("open: %+v", open)
	}
}
