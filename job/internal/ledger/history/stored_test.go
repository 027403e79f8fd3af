package history

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	t.Parallel()
	ledgertest.OpensWhole[record](t, Section)
}
