package memory

import (
	"math"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/policy"
)

const settingSection ledger.Section = "settings"

// rememberSettings decides which keys are recorded and restored. The ledger stores it.
type rememberSettings struct {
	// Policy is the one that declared this, or empty for the defaults.
	Policy      string        `json:"policy"`
	Disabled    bool          `json:"disabled,omitempty"`
	ByName      bool          `json:"byName,omitempty"`
	Cordon      bool          `json:"cordon,omitempty"`
	Annotations glob.List     `json:"annotations,omitempty"`
	Ignore      glob.List     `json:"ignore,omitempty"`
	Include     glob.List     `json:"include,omitempty"`
	KeepFor     time.Duration `json:"keepFor"`
	// Unknown is set if the stored settings are in a damaged shard, so that these are only the defaults, under which nothing expires.
	Unknown bool `json:"-"`
}

func rememberSettingsOf(r policy.Remember) rememberSettings {
	return rememberSettings{
		Policy: r.Policy, Disabled: !r.Enabled, ByName: r.Identity == policy.IdentityName, Cordon: r.Cordon,
		Annotations: r.Annotations, Ignore: r.Ignore, Include: r.Include, KeepFor: r.KeepFor,
	}
}

// currentRememberSettings is the loaded policies' "remember". A run that lacks the
// policy which had it goes by the stored one, or it would record less than that
// policy asks for, and so lose keys. missing are the policies that it lacks and
// that other runs still load.
func currentRememberSettings(l *ledger.Ledger, policies *policy.Set, missing []string) rememberSettings {
	stored, found := settingRecords(l).Get(rememberRecord)
	switch {
	case policies != nil && policies.Remember != nil:
		return rememberSettingsOf(*policies.Remember)
	case !l.Readable(rememberRecord):
		unknown := rememberSettingsOf(policy.DefaultRemember())
		unknown.Unknown = true
		unknown.KeepFor = math.MaxInt64
		return unknown
	case !found || policies.Has(stored.Policy):
		return rememberSettingsOf(policy.DefaultRemember())
	case !slices.Contains(missing, stored.Policy):
		// These two take safeguards away, so they lapse with their policy.
		stored.Disabled = false
		stored.ByName = false
	}
	return stored
}

func settingRecords(l *ledger.Ledger) ledger.Table[rememberSettings] {
	return ledger.Open[rememberSettings](l, settingSection)
}

// storeRememberSettings leaves the stored ones alone unless a loaded policy, or a backup, has the say.
func (m *Memory) storeRememberSettings() {
	switch {
	case m.policies != nil && m.policies.Remember != nil:
		_ = settingRecords(m.ledger).Put(rememberRecord, m.remember) // the run reports a damaged shard
	case m.remember.Policy == "":
		settingRecords(m.ledger).Delete(rememberRecord)
	}
}
