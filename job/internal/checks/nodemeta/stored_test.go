package nodemeta

import (
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/ledgertest"
)

func TestStoredRecordsOpenWhole(t *testing.T) {
	t.Parallel()
	ledgertest.OpensWhole[record](t, nodeSection)
	ledgertest.OpensWhole[digestRecord](t, digestSection)
	ledgertest.OpensWhole[rememberSettings](t, settingSection)
}
