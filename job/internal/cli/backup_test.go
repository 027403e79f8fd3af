package cli_test

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// It is not parallel, since it replaces standard input.
func TestABackupFromStandardInput(t *testing.T) {
	s := checktest.New(t)
	reader, writer, err := os.Pipe()
	s.Must(err)
	original := os.Stdin
	os.Stdin = reader
	t.Cleanup(func() { os.Stdin = original })

	_, err = writer.WriteString(`{"apiVersion": "nodemend.io/v1", "kind": "Backup", "checksum": "none",
		"nodes": {"n1": [{"uid": "u1", "kept": {"label:tier": "gold"}}]}}`)
	s.Must(err)
	s.Must(writer.Close())
	r := s.Run("restore", "--all", "--from-file", "-", "--output=json").WantExit(job.ExitOK)
	r.WantNotice(report.NoticeBackupLoaded, "1 record waits")
}
