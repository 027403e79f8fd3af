package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/capped"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestAWrongFileOf100MiBIsRefusedUnderACap(t *testing.T) {
	t.Parallel()
	capped.Run(t, capped.Limits{MemoryMiB: 256, CPUSeconds: 10}, func() {
		s := checktest.NewWithoutCluster(t)
		path := filepath.Join(t.TempDir(), "wrong")
		fill := func(start, repeated string) {
			file, err := os.Create(path)
			s.Must(err)
			mebibyte := strings.Repeat(repeated, 1<<20/len(repeated))
			_, err = file.WriteString(start)
			s.Must(err)
			for range 100 {
				_, err = file.WriteString(mebibyte)
				s.Must(err)
			}
			s.Must(file.Close())
		}
		wantRefusal := func(command, cause string) {
			out := s.Invoke(t.Context(), append(strings.Fields(command), path)...)
			checktest.WantEqual(t, command+": exit", out.Exit, job.ExitBadInput)
			s.WantText(out.Stdout+out.Stderr, cause)
		}

		fill("", "a")
		for _, flag := range []string{"", "--policy", "--webhook-token-file", "--ca-file", "--certificate-authority", "--kubeconfig"} {
			wantRefusal("validate "+flag, "limit of 4 MiB")
		}
		wantRefusal("plan --from-file", "at most 4 MiB")
		for start, repeated := range map[string]string{`{"data": "`: "a", `{"items": [{"rows": [`: `{"a": 1},`} {
			fill(start, repeated)
			wantRefusal("plan --from-file", "limit of 8 MiB")
		}
	})
}
