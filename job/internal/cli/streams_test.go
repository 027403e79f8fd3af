package cli

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
)

// pager takes nothing until it is opened.
type pager struct {
	opened chan struct{}
	mu     sync.Mutex
	text   strings.Builder
}

func newPager() *pager { return &pager{opened: make(chan struct{})} }

func openPager() *pager {
	p := newPager()
	close(p.opened)
	return p
}

func (p *pager) Write(text []byte) (int, error) {
	<-p.opened
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(text)
}

func unmasked(message string) string { return message }

func TestALogThatIsNotReadIsBoundedAndCountsWhatItLacks(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const lines = 500
		reader := newPager()
		output := newStreams(reader, reader, nil)
		log := newLogger(output.log, config.LogJSON, slog.LevelError, unmasked)
		for range lines {
			log.Error(strings.Repeat("x", 5000))
		}
		close(reader.opened)
		missed := output.endLog()
		if written := strings.Count(reader.text.String(), "\n"); missed == 0 || missed+written != lines || reader.text.Len() > maxQueuedLog+6000 {
			t.Errorf("%d lines in %d bytes, and %d dropped", written, reader.text.Len(), missed)
		}
	})
}

func TestNoTextOfTheLogSteersATerminalOrIsUnbounded(t *testing.T) {
	t.Parallel()
	bad := "a\x1b[2J\u009b\u202e\nforged" + strings.Repeat("x", 1<<20)
	for _, format := range []config.LogFormat{config.LogJSON, config.LogText} {
		synctest.Test(t, func(t *testing.T) {
			reader := openPager()
			newLogger(&logQueue{out: reader}, format, slog.LevelInfo, unmasked).Warn(bad, "name", bad, "error", errors.New(bad))
			synctest.Wait()
			got := reader.text.String()
			if len(got) > 30_000 || strings.ContainsAny(got, "\x1b\u009b\u202e") || strings.Count(got, "\n") != 1 || strings.Count(got, `\u001b[2J`) != 3 {
				t.Errorf("%s has %d bytes: %.300q", format, len(got), got)
			}
		})
	}
}

var withoutChecks = Program{DefineChecks: func(config.Settings) []check.Definition { return nil }}

// mistyped makes a run that logs an error and prints a summary, without a cluster.
var mistyped = []string{"--no-such-flag"}

func TestASlowReaderGetsTheLogAndThenTheSummary(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reader := newPager()
		time.AfterFunc(30*time.Second, func() { close(reader.opened) })
		exit := withoutChecks.Main(t.Context(), mistyped, reader, reader)
		log, summary, _ := strings.Cut(reader.text.String(), `{"kind":"nodemend.summary"`)
		if exit != ExitBadInput || !strings.Contains(log, "no-such-flag") || !strings.Contains(summary, `"warnings":[]`) || strings.Count(summary, "\n") != 1 {
			t.Errorf("exit %d after %s", exit, &reader.text)
		}
	})
}

func TestALogThatNobodyReadsDoesNotHoldTheSummary(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		stdout, stderr := openPager(), newPager()
		defer close(stderr.opened)
		if exit := withoutChecks.Main(t.Context(), mistyped, stdout, stderr); exit != ExitBadInput || !strings.Contains(stdout.text.String(), `"log-dropped"`) {
			t.Errorf("exit %d after %s", exit, &stdout.text)
		}
	})
}

func TestARunThatNobodyReadsEndsOnTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reader := newPager()
		defer close(reader.opened)
		started := time.Now()
		exit := withoutChecks.Main(t.Context(), []string{"--timeout=1m", "--batch-size=none"}, reader, reader)
		if took := time.Since(started); exit != ExitFailed || took < time.Minute || took > 70*time.Second {
			t.Errorf("exit %d after %s", exit, took)
		}
	})
}

func TestAPlanWaitsForAPager(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reader := newPager()
		time.AfterFunc(time.Hour, func() { close(reader.opened) })
		exit := withoutChecks.Main(t.Context(), []string{"plan", "--batch-size=none"}, reader, reader)
		if exit != ExitBadInput || !strings.Contains(reader.text.String(), "none") {
			t.Errorf("exit %d after %s", exit, &reader.text)
		}
	})
}

func TestASignalEndsTheWaitForAReader(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{mistyped, {"help"}, {"version"}, {"completion", "bash"}, {"forget"}} {
		synctest.Test(t, func(t *testing.T) {
			reader := newPager()
			defer close(reader.opened)
			signal, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			started := time.Now()
			withoutChecks.Main(signal, args, reader, reader)
			if late := time.Since(started) - 10*time.Second; late < 0 || late > 2*streamGrace {
				t.Errorf("%v ended %s after the signal", args, late)
			}
		})
	}
}

func TestASignalEndsACommandThatHangs(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		wake := make(chan struct{})
		defer close(wake)
		hanging := Program{DefineChecks: func(config.Settings) []check.Definition { <-wake; return nil }}
		signal, cancel := context.WithCancel(t.Context())
		cancel()
		reader := openPager()
		if exit := hanging.Main(signal, []string{"version"}, reader, reader); exit != ExitFailed || !strings.Contains(reader.text.String(), "abandoned") {
			t.Errorf("exit %d after %s", exit, &reader.text)
		}
	})
}
