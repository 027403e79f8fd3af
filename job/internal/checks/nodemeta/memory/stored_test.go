package memory

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	t.Parallel()
	ledgertest.OpensWhole[Record](t, nodeSection)
	ledgertest.OpensWhole[rememberSettings](t, settingSection)
	ledgertest.OpensWhole[loadedMark](t, loadedSection)
}
