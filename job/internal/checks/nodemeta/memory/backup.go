package memory

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Backup is the node records, in a form that outlives their cluster.
type Backup struct {
	header backupHeader
	// nodes holds the Nodes of each name, newest first. They stay encoded, which takes a fraction of the memory.
	nodes map[string]ledger.Encoded[[]Snapshot]
	bytes int
}

// A backup holds what a full ledger does.
const (
	maxBackupNodes  = 100_000
	maxRecordsBytes = ledger.Shards << 20
)

func newBackup() *Backup { return &Backup{nodes: map[string]ledger.Encoded[[]Snapshot]{}} }

// add is the only way into a backup, so that whatever is printed can be read.
func (b *Backup) add(name string, snapshots []Snapshot) error {
	if err := validateNode(name, snapshots); err != nil {
		return err
	}
	b.nodes[name] = ledger.Encoded[[]Snapshot](cluster.JSON(snapshots))
	b.bytes += len(b.nodes[name])
	if b.bytes > maxRecordsBytes || len(b.nodes) > maxBackupNodes {
		return fmt.Errorf("it has more than the %d MiB of records, or the %d nodes, that a ledger holds", maxRecordsBytes>>20, maxBackupNodes)
	}
	return nil
}

func (b *Backup) snapshotsOf(name string) []Snapshot {
	snapshots, _ := b.nodes[name].Decode()
	return snapshots
}

// KeepAnnotations is a [cluster.AnnotationUse]. Without it, a load would take a large node's annotations for absent or empty.
func (b *Backup) KeepAnnotations(node *cluster.Node, kept map[string]string) {
	snapshots := b.snapshotsOf(node.Name)
	for name, value := range node.Annotations {
		hasValue := func(s Snapshot) bool { return has(s.Kept, nodekey.Annotation(name)) }
		if slices.ContainsFunc(snapshots, hasValue) || b.header.Remember != nil && b.header.Remember.Annotations.Match(name) {
			kept[name] = value
		}
	}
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
	b := newBackup()
	b.header = backupHeader{APIVersion: backupAPIVersion, Kind: backupKind, CreatedAt: handle.Clock.Now.UTC().Truncate(time.Second)}
	remember, declared := settingRecords(handle.Ledger).Get(rememberRecord)
	if declared {
		b.header.Remember = backupSettingsOf(remember)
	}
	hasKeys := false
	records := Records(handle.Ledger)
	for _, name := range records.Names() {
		r, _ := records.Get(name)
		// The day on which a backup is needed is too late to find that it does not load.
		if err := b.add(name, slices.DeleteFunc(r.snapshots(), func(s Snapshot) bool { return s.UID == "" })); err != nil {
			return nil, fmt.Errorf("the ledger holds a record that could not be loaded again: %w", err)
		}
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
	return b, b.validate()
}
