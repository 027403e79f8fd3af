package explain_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }

// ask runs explain as the administrator, and reads its JSON.
func ask[T any](s *checktest.Scene, args ...string) (answer T) {
	s.Helper()
	s.Must(json.Unmarshal([]byte(text(s, append(args, "-o", "json")...)), &answer))
	return answer
}

func text(s *checktest.Scene, args ...string) string {
	s.Helper()
	out := s.Invoke(s.Context(), append([]string{"explain", "--kubeconfig", s.Cluster.AdminKubeconfig}, args...)...)
	if out.Exit != job.ExitOK {
		s.Fatalf("exit %d\n%s%s", out.Exit, out.Stdout, out.Stderr)
	}
	s.Log(out.Stdout)
	return out.Stdout
}
