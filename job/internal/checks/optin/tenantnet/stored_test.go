package tenantnet

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	ledgertest.OpensWhole[missingNodeRecord](t, missingNodeSection)
	ledgertest.OpensWhole[settings](t, settingsSection)
	ledgertest.OpensWhole[publishers](t, publisherSection)
}
