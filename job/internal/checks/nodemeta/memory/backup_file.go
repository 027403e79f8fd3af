package memory

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
)

const (
	backupAPIVersion = "nodemend.io/v1"
	backupKind       = "Backup"
	// maxBackupBytes holds a full ledger, even in UTF-16.
	maxBackupBytes = 64 << 20
	// noChecksum is what a person writes in place of the checksum of a file that they have edited.
	noChecksum = "none"
)

type backupHeader struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	CreatedAt  time.Time `json:"createdAt"`
	// Remember is nil if the records were made under the defaults.
	Remember *backupSettings `json:"remember,omitempty"`
}

type backupFile struct {
	backupHeader
	Nodes    map[string][]Snapshot `json:"nodes"`
	Checksum string                `json:"checksum"`
}

// checksum is of the decoded content, so that it does not depend on how the file is laid out.
// A field that snapshots gain must be omitted when empty, or earlier backups would stop matching.
func (b *Backup) checksum() string {
	hash := sha256.New()
	hash.Write(cluster.JSON(b.header))
	for _, name := range b.names() {
		hash.Write(cluster.JSON(name))
		hash.Write(cluster.JSON(b.nodes[name]))
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func (b *Backup) names() []string { return slices.Sorted(maps.Keys(b.nodes)) }

// Write prints the backup as JSON, with a line for each node so that two backups can be compared.
func (b *Backup) Write(w io.Writer) error {
	text := bytes.TrimSuffix(asciiJSON(b.header), []byte("}"))
	text = append(text, `,"nodes":{`...)
	separator := "\n"
	for _, name := range b.names() {
		text = fmt.Appendf(text, "%s%s:%s", separator, asciiJSON(name), asciiJSON(b.nodes[name]))
		separator = ",\n"
	}
	text = fmt.Appendf(text, "\n},\"checksum\":%q}\n", b.checksum())
	if len(text) > maxBackupBytes {
		return fmt.Errorf("the backup would be larger than the %d MiB that restore reads", maxBackupBytes>>20)
	}
	_, err := w.Write(text)
	return err
}

// asciiJSON escapes all other characters, which a redirection in PowerShell would read in the console's code page.
func asciiJSON[T any](value T) (text []byte) {
	for _, r := range string(cluster.JSON(value)) {
		if r < utf8.RuneSelf {
			text = append(text, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return text
}

// ReadBackup reads what [Backup.Write] printed, and validates all of it.
func ReadBackup(r io.Reader) (*Backup, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxBackupBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxBackupBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB, which no backup is", maxBackupBytes>>20)
	}
	written, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	if err := checkIsBackup(written); err != nil {
		return nil, err
	}

	var file backupFile
	decoder := json.NewDecoder(bytes.NewReader(written))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("the backup is damaged, or a later nodemend made it: %s", text.Clip(strings.TrimPrefix(err.Error(), "json: "), 500))
	}
	b := &Backup{header: file.backupHeader, nodes: file.Nodes}
	if err := b.validate(); err != nil {
		return nil, fmt.Errorf("the backup is damaged: %w", err)
	}
	if file.Checksum != noChecksum && file.Checksum != b.checksum() {
		return nil, fmt.Errorf(`the backup does not match its checksum, so it is damaged; if you have edited it, set "checksum" to %q`, noChecksum)
	}
	return b, nil
}

// checkIsBackup looks only at the syntax, the kind and the version. Of another file, those say more than its first unknown field.
func checkIsBackup(text []byte) error {
	const advice = "give the file that nodemend backup printed; a policy, or what nodemend export printed, goes in --policy"
	trimmed := bytes.TrimSpace(text)
	switch {
	case len(trimmed) == 0:
		return errors.New("the file is empty; the nodemend backup that was to fill it may have failed")
	case trimmed[0] != '{':
		return errors.New("the file is not a backup, since it is no JSON object; " + advice)
	}
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	err := json.Unmarshal(trimmed, &header)
	syntax, badSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case badSyntax && syntax.Offset >= int64(len(trimmed)-utf8.UTFMax):
		return errors.New("the file is truncated: its JSON ends too early")
	case badSyntax:
		return fmt.Errorf("the file is not a backup, or is damaged: line %d: %w", 1+bytes.Count(trimmed[:syntax.Offset], []byte("\n")), err)
	case header.Kind == "":
		return errors.New("the file is not a backup, since it has no kind; " + advice)
	case header.Kind != backupKind:
		return fmt.Errorf("the file is not a backup, since its kind is %.80q; %s", header.Kind, advice)
	case header.APIVersion != backupAPIVersion:
		return fmt.Errorf("the backup has apiVersion %.80q, and this nodemend reads %s; use the version that made it", header.APIVersion, backupAPIVersion)
	}
	return nil
}
