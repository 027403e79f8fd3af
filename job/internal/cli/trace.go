package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nodemend/nodemend/job/internal/cli/trace"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
)

const (
	// traceTimeout replaces TIMEOUT's default, which is too short to read a whole cluster.
	traceTimeout     = 10 * time.Minute
	progressInterval = 100 * time.Millisecond
	// clearLine returns to the start of the line and erases it.
	clearLine = "\r\x1b[K"
)

var traceCommand = command{
	name:     "trace",
	operands: exactlyOne("ADDRESS|NODE"),
	summary:  "Find the objects that hold an address, or one a node has lost.",
	details: `It lists every kind with your own rights, except Secrets and Events, and changes nothing.
It exits with 1 if a kind could not be listed, and names that kind. For this command, the default of --timeout is 10m.`,
	example: `nodemend trace 10.0.0.11
nodemend trace worker-2 -o json | jq .holders`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"output", "timeout"},
	do:     withoutSummaryWithin(timeForTrace, runTrace),
}

func timeForTrace(settings config.Loaded) time.Duration {
	if settings.TimeoutSet {
		return settings.Timeout
	}
	return traceTimeout
}

func runTrace(ctx context.Context, inv *invocation) error {
	operand, err := trace.ParseOperand(inv.operands[0])
	if err != nil {
		return err
	}
	s, err := engine.OpenSession(inv.target(), engine.NoPolicy)
	if err != nil {
		return err
	}
	wanted, err := operand.Addresses(ctx, s, inv.log)
	if err != nil {
		return err
	}

	progress := newProgressLine(inv.streams.log.out)
	result, err := trace.Search(ctx, s.Client, wanted, progress.show)
	progress.clear()
	if err != nil {
		return err
	}
	result.Node = operand.Node

	write := result.WriteText
	if inv.outputForPeople() == config.OutputJSON {
		write = result.WriteJSON
	}
	if err := write(inv.stdout); err != nil {
		return err
	}
	if !result.Complete {
		return errors.New("the search is incomplete, so other objects may hold the address")
	}
	return nil
}

// progressLine redraws one line of a terminal. Elsewhere it writes nothing.
type progressLine struct {
	out     io.Writer
	drawnAt time.Time
}

func newProgressLine(w io.Writer) *progressLine {
	if isTerminal(w) && os.Getenv("TERM") != "dumb" {
		return &progressLine{out: w}
	}
	return &progressLine{out: io.Discard}
}

func (l *progressLine) show(p trace.Progress) {
	if time.Since(l.drawnAt) < progressInterval {
		return
	}
	l.drawnAt = time.Now()
	_, _ = fmt.Fprintf(l.out, "%sSearching: %d of %d kinds, %d objects", clearLine, p.Done.Kinds, p.Kinds, p.Done.Objects)
}

func (l *progressLine) clear() { _, _ = io.WriteString(l.out, clearLine) }
