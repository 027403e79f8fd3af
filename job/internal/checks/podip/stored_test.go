package podip

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[roll](t, ownerSection)
	ledgertest.OpensWhole[address.Record](t, address.Section)
}
