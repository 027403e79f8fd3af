package memory

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/glob"
)

// Backup is the node records, in a form that outlives their cluster.
type Backup struct {
	header backupHeader
	// nodes holds the Nodes of each name, newest first.
	nodes map[string][]Snapshot
}

// backupSettings is the part of "remember" that says what was recorded. The rest,
// "enabled" and "identity", takes safeguards away, and so must come from a policy.
type backupSettings struct {
	Annotations glob.List `json:"annotations,omitempty"`
	Cordon      bool      `json:"cordon,omitempty"`
	Ignore      glob.List `json:"ignore,omitempty"`
	Include     glob.List `json:"include,omitempty"`
	// KeepFor is text, since jq rounds a large number.
	KeepFor string `json:"keepFor"`
}

// backupPolicy stands for the policy of the settings that a backup has brought. No policy
// can have this name, so only one with a "remember" of its own ends them.
const backupPolicy = "(backup)"

const rememberRecord = "remember"

func backupSettingsOf(r rememberSettings) *backupSettings {
	return &backupSettings{Annotations: r.Annotations, Cordon: r.Cordon, Ignore: r.Ignore, Include: r.Include, KeepFor: r.KeepFor.String()}
}

func (s *backupSettings) remember() (rememberSettings, error) {
	keepFor, err := config.ParseDays(s.KeepFor)
	if err != nil || keepFor <= 0 {
		return rememberSettings{}, fmt.Errorf("invalid remember.keepFor %.80q", s.KeepFor)
	}
	return rememberSettings{Policy: backupPolicy, Annotations: s.Annotations, Cordon: s.Cordon, Ignore: s.Ignore, Include: s.Include, KeepFor: keepFor}, nil
}

// TakeBackup copies the ledger's node records. It fails rather than return a part of
// them or none, since the result may replace a good backup.
func TakeBackup(handle check.Handle) (*Backup, error) {
	b := &Backup{
		header: backupHeader{APIVersion: backupAPIVersion, Kind: backupKind, CreatedAt: handle.Clock.Now.UTC().Truncate(time.Second)},
		nodes:  map[string][]Snapshot{},
	}
	remember, declared := settingRecords(handle.Ledger).Get(rememberRecord)
	if declared {
		b.header.Remember = backupSettingsOf(remember)
	}
	hasKeys := false
	for name, r := range Records(handle.Ledger).All() {
		b.nodes[name] = slices.DeleteFunc(r.snapshots(), func(s Snapshot) bool { return s.UID == "" })
		hasKeys = hasKeys || !r.isEmpty() || len(r.Former) > 0
	}
	if err := handle.Ledger.Damage(); err != nil {
		return nil, err
	}
	switch {
	case len(b.nodes) == 0:
		return nil, errors.New("no node is on record in namespace " + handle.Client.Namespace + ", so there is nothing to back up; " +
			"a run with the check node-metadata records them")
	case remember.Disabled && !hasKeys:
		return nil, errors.New("remember.enabled is false, so there is nothing to back up")
	}
	// The day on which a backup is needed is too late to find that it does not load.
	if err := b.validate(); err != nil {
		return nil, fmt.Errorf("the ledger holds a record that could not be loaded again: %w", err)
	}
	return b, nil
}
