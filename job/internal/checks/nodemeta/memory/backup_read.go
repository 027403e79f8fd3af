package memory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"
)

// The bounds of a file's text. Escapes can make a record three times as long, and so can indentation.
const (
	maxBackupBytes = 4 * maxRecordsBytes
	maxValueBytes  = 4 << 20
	// maxSnapshots is more than fit into one record.
	maxSnapshots = 10_000
)

const notABackupAdvice = "give the file that nodemend backup printed; a policy, or what nodemend export printed, goes in --policy"

var errTooLarge = fmt.Errorf("the file is larger than %d MiB, or has a value of more than %d MiB, so it is no backup", maxBackupBytes>>20, maxValueBytes>>20)

// backupReader decodes a file one value at a time, so that its size does not decide how much memory that takes.
type backupReader struct {
	file        io.Reader
	decoder     *json.Decoder
	read, lines int

	backup   *Backup
	checksum string
}

// ReadBackup reads what [Backup.Write] printed, and validates all of it.
func ReadBackup(file io.Reader) (*Backup, error) {
	file, err := text.NewReader(file)
	if err != nil {
		return nil, err
	}
	r := &backupReader{file: file, backup: newBackup()}
	r.decoder = json.NewDecoder(r)
	r.decoder.DisallowUnknownFields()
	if err := r.explain(r.readFile()); err != nil {
		return nil, err
	}
	if r.checksum != noChecksum && r.checksum != r.backup.checksum() {
		return nil, fmt.Errorf(`the backup does not match its checksum, so it is damaged; if you have edited it, set "checksum" to %q`, noChecksum)
	}
	return r.backup, nil
}

// Read feeds the decoder, within the bounds.
func (r *backupReader) Read(p []byte) (int, error) {
	if r.read > maxBackupBytes || r.read-int(r.decoder.InputOffset()) > maxValueBytes {
		return 0, errTooLarge
	}
	n, err := io.ReadFull(r.file, p) // the decoder scans white space anew after each read
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	r.read += n
	r.lines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

func (r *backupReader) readFile() error {
	if err := r.readObject(r.readField); err != nil {
		return err
	}
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the end of its JSON")
	}
	return r.backup.validate()
}

func (r *backupReader) readField(name string) error {
	header := &r.backup.header
	switch name {
	case "apiVersion":
		return r.decoder.Decode(&header.APIVersion)
	case "kind":
		return r.decoder.Decode(&header.Kind)
	case "createdAt":
		return r.decoder.Decode(&header.CreatedAt)
	case "remember":
		return r.decoder.Decode(&header.Remember)
	case "checksum":
		return r.decoder.Decode(&r.checksum)
	case "nodes":
		return r.readObject(r.readNode)
	}
	return fmt.Errorf("unknown field %.80q", name)
}

func (r *backupReader) readNode(name string) error {
	if err := r.expect('['); err != nil {
		return err
	}
	snapshots := []Snapshot{}
	for start := r.decoder.InputOffset(); r.decoder.More(); {
		if len(snapshots) == maxSnapshots || r.decoder.InputOffset()-start > maxValueBytes {
			return errTooLarge
		}
		var snapshot Snapshot
		if err := r.decoder.Decode(&snapshot); err != nil {
			return err
		}
		snapshots = append(snapshots, snapshot)
	}
	if err := r.expect(']'); err != nil {
		return err
	}
	return r.backup.add(name, snapshots)
}

func (r *backupReader) readObject(readField func(name string) error) error {
	if err := r.expect('{'); err != nil {
		return err
	}
	for r.decoder.More() {
		token, err := r.decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if err := readField(name); err != nil {
			return err
		}
	}
	return r.expect('}')
}

func (r *backupReader) expect(delimiter json.Delim) error {
	token, err := r.decoder.Token()
	if err == nil && token != delimiter {
		return fmt.Errorf("%s is missing", delimiter)
	}
	return err
}

// explain puts the kind and the version first. Of another file, those say more than its first unknown field.
func (r *backupReader) explain(err error) error {
	header := r.backup.header
	_, unreadable := errors.AsType[*fs.PathError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case unreadable, errors.Is(err, errTooLarge):
		return err
	case ended && r.decoder.InputOffset() == 0:
		return errors.New("the file is empty; the nodemend backup that was to fill it may have failed")
	case ended:
		return errors.New("the file is truncated: its JSON ends too early")
	case header.Kind == "":
		return errors.New("the file is not a backup, since it starts with no kind in JSON; " + notABackupAdvice)
	case header.Kind != backupKind:
		return fmt.Errorf("the file is not a backup, since its kind is %.80q; %s", header.Kind, notABackupAdvice)
	case header.APIVersion != backupAPIVersion:
		return fmt.Errorf("the backup has apiVersion %.80q, and this nodemend reads %s; use the version that made it", header.APIVersion, backupAPIVersion)
	case err != nil:
		unread, _ := io.ReadAll(r.decoder.Buffered())
		line := 1 + r.lines - bytes.Count(unread, []byte("\n"))
		return fmt.Errorf("the backup is damaged, or a later nodemend made it: line %d: %s", line, text.Clip(strings.TrimPrefix(err.Error(), "json: "), 500))
	}
	return nil
}
