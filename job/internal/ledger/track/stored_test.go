package track

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[object](t, findingSection)
}
