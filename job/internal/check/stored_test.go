package check

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[fixTimes](t, fixSection)
}
