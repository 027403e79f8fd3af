package track

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/ledger/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[object](t, findingSection)
	ledgertest.OpensWhole[fixTimes](t, fixSection)
}
