package cli_test

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/cli"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestTheTerminationMessageHoldsTheCounts(t *testing.T) {
	s := checktest.New(t, checktest.BareNodes(30)...)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	program := cli.Program{
		Version:        "test",
		TerminationLog: s.WriteFile("termination-log", ""),
		DefineChecks: func(settings config.Settings) []check.Definition {
			return []check.Definition{nodemeta.Define(nodemeta.Options{Brake: settings.Brake})}
		},
	}
	s.Main = program.Main
	r := s.Run(s.Policy(checktest.GoldRule))
	text, err := os.ReadFile(program.TerminationLog)
	s.Must(err)
	checktest.WantEqual(t, "fixed", r.Counts.Fixed, 30)
	checktest.WantEqual(t, "counts", labtest.Summary(t, string(text)).Counts, r.Counts)
	checktest.WantEqual(t, "fits", len(text) <= 4096, true)
}
