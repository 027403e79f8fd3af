// Package cli is the command line: the commands, their help and completion, and what they print.
package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// Program is what the command line is told about the binary that it serves.
type Program struct {
	Version string
	// Path is what the binary was called as, which tells whether it serves as a kubectl plugin.
	Path string
	// DefineChecks returns every check that there is, under these settings.
	DefineChecks func(config.Settings) []check.Definition
	// TerminationLog is where a kubelet looks for a container's last words.
	TerminationLog string
}

// hangTime is how long after a signal a command may take to end. It is more than a run needs to
// report, and less than the grace period of the shipped pods.
const hangTime = 13 * time.Second

// Main runs the command that args name, and returns the exit code. It returns
// after a signal even if the command hangs, as on a FIFO or a credential plugin.
func (p Program) Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	tooLate, cancel := parallel.Outlive(ctx, hangTime)
	defer cancel()
	var exitCode int
	ended := make(chan error, 1)
	go func() {
		ended <- parallel.Catch(func() error {
			exitCode = p.dispatch(ctx, args, stdout, stderr)
			return nil
		})
	}()
	select {
	case panicked := <-ended:
		if panicked != nil {
			panic(panicked)
		}
		return exitCode
	case <-tooLate.Done():
		_, _ = within(context.Background(), streamGrace, func(context.Context) (int, error) {
			return fmt.Fprintln(stderr, "nodemend: the command hung after a signal and was abandoned; check the files that it reads, and the kubeconfig's credential plugin")
		})
		return ExitFailed
	}
}

// dispatch lets cobra find the command, and serve help and completion. cobra never parses the
// flags of a real command, since it would stop at the first mistake: [config.Load] does that.
func (p Program) dispatch(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if p.isCalled(completerName) {
		args = slices.Concat([]string{cobra.ShellCompRequestCmd}, args)
	}
	if p.isPlugin() && len(args) == 0 {
		args = []string{helpCommand.name}
	}
	inv := newInvocation(p, args, stdout, stderr)
	inv.clock = parallel.ClockOf(ctx)
	output := newStandardOutput(ctx, stdout, inv.stderr)
	inv.stdout = output
	defer output.raw.finishLog()
	if inv.wouldRunUnasked() {
		_, _ = fmt.Fprintln(inv.stderr, "nodemend: name a command, such as plan or run; see kubectl nodemend --help")
		return ExitBadInput
	}
	exitCode := ExitOK
	var flagsToComplete []config.Flag
	if asksForCompletion(args) {
		flagsToComplete = config.Flags(p.checkNames())
	}
	root := newRoot(flagsToComplete, func(cmd command, operands []string) { exitCode = inv.execute(ctx, cmd, operands) })
	root.SetOut(inv.stdout)
	root.SetErr(inv.stderr)
	root.SetArgs(cobraArgs(args, inv.input))
	if err := root.Execute(); err != nil {
		_, _ = fmt.Fprintln(inv.stderr, "nodemend:", err)
		return ExitBadInput
	}
	return exitCode
}

// asksForCompletion reports whether the caller is a shell's completion script.
func asksForCompletion(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// cobraArgs is the command line without its flags. After "--", cobra takes all for operands.
func cobraArgs(args []string, input config.Loaded) []string {
	words := input.Args
	switch {
	case asksForCompletion(args):
		return args
	case input.Help:
		return slices.Concat([]string{"help", "--"}, words)
	case input.Version:
		return []string{"version"}
	case len(words) > 0 && slices.Contains(CommandNames(), words[0]):
		return slices.Concat(words[:1], []string{"--"}, words[1:])
	}
	return slices.Concat([]string{"--"}, words)
}

func (p Program) checkNames() (names []report.CheckName) {
	for _, definition := range p.DefineChecks(config.Settings{}) {
		names = append(names, definition.Name)
	}
	return names
}
