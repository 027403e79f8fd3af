package netbird

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[proxyRecord](t, proxySection)
	ledgertest.OpensWhole[protectionRecord](t, protectionSection)
}
