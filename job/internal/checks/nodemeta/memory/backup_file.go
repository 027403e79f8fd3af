package memory

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

const (
	backupAPIVersion = "nodemend.io/v1"
	backupKind       = "Backup"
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

// checksum is of the decoded content, so that it does not depend on how the file is laid out.
// A field that snapshots gain must be omitted when empty, or earlier backups would stop matching.
func (b *Backup) checksum() string {
	hash := sha256.New()
	hash.Write(cluster.JSON(b.header))
	for _, name := range b.names() {
		hash.Write(cluster.JSON(name))
		hash.Write([]byte(b.nodes[name]))
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func (b *Backup) names() []string { return slices.Sorted(maps.Keys(b.nodes)) }

// Write prints the backup as JSON, with a line for each node so that two backups can be compared.
func (b *Backup) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	// Flush returns the first error.
	_, _ = fmt.Fprintf(out, `%s,"nodes":{`, strings.TrimSuffix(ascii(string(cluster.JSON(b.header))), "}"))
	separator := "\n"
	for _, name := range b.names() {
		_, _ = fmt.Fprintf(out, "%s%q:%s", separator, name, ascii(string(b.nodes[name])))
		separator = ",\n"
	}
	_, _ = fmt.Fprintf(out, "\n},\"checksum\":%q}\n", b.checksum())
	return out.Flush()
}

// ascii escapes all other characters of a JSON text, which a redirection in PowerShell would read in the console's code page.
func ascii(encoded string) string {
	var text []byte
	for _, r := range encoded {
		if r < utf8.RuneSelf {
			text = append(text, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return string(text)
}
