package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/text"
)

const (
	// streamGrace is how long, in all, a stream's reader is waited for once the time is up.
	streamGrace = time.Second
	// logPatience is how long standard output waits for a log that has a reader of its own.
	logPatience = 2 * time.Second
	// chunkBytes is the most that is copied for one write.
	chunkBytes = 64 << 10
)

var errNotRead = errors.New("nobody is reading the output")

// standardOutput escapes what a command prints, and hands it to a reader that may be slow or absent.
type standardOutput struct {
	text.EscapingWriter
	// raw is for text that is printable already and may have colours.
	raw *waitingWriter
}

func newStandardOutput(signal context.Context, out io.Writer, log *logOutput) *standardOutput {
	raw := &waitingWriter{out: out, log: log, sharesReader: sameDestination(out, log.out)}
	raw.waitUntil(signal)
	return &standardOutput{EscapingWriter: text.EscapingWriter{Out: raw}, raw: raw}
}

func (inv *invocation) rawStdout() *waitingWriter { return inv.stdout.(*standardOutput).raw }

// waitingWriter waits for its reader, but can give up. A write to a full pipe cannot.
type waitingWriter struct {
	out io.Writer
	log *logOutput
	// sharesReader is set if the log goes to the same place, as after 2>&1.
	sharesReader      bool
	forOutput, forLog patience
	// logIsSlow is set once the log has used up logPatience.
	logIsSlow bool
}

// waitUntil makes both streams wait for their readers until ctx ends, and then for streamGrace.
func (w *waitingWriter) waitUntil(ctx context.Context) {
	w.forOutput = patience{timeUp: ctx.Done(), left: streamGrace}
	w.forLog = patience{timeUp: ctx.Done(), left: streamGrace}
}

func (w *waitingWriter) Write(p []byte) (written int, _ error) {
	w.letLogGoFirst()
	for chunk := range slices.Chunk(p, chunkBytes) {
		if err := w.writeChunk(chunk); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (w *waitingWriter) writeChunk(chunk []byte) error {
	if w.forOutput.left <= 0 {
		return errNotRead
	}
	chunk = bytes.Clone(chunk) // the write may outlast this call
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = parallel.Catch(func() error {
			_, err := w.out.Write(chunk)
			return err
		})
	}()
	if !w.forOutput.wait(done, nil) {
		return errNotRead
	}
	return err
}

// letLogGoFirst keeps the two streams in order. A log that nobody reads must not hold back
// output that somebody does read, but with one reader for both, their bytes must not mix.
func (w *waitingWriter) letLogGoFirst() {
	backlog := w.log.backlog()
	if backlog == nil || w.logIsSlow {
		return
	}
	var limit <-chan time.Time
	if !w.sharesReader {
		limit = time.After(logPatience)
	}
	w.logIsSlow = !w.forLog.wait(backlog, limit)
}

// finishLog waits for the last lines of standard error.
func (w *waitingWriter) finishLog() {
	w.log.mute()
	if backlog := w.log.backlog(); backlog != nil {
		w.forLog.wait(backlog, nil)
	}
}

// patience lasts until the time is up, and then for as long as is left.
type patience struct {
	timeUp <-chan struct{}
	left   time.Duration
}

// wait reports whether done came before the limit, which may be nil, and before patience ran out.
func (p *patience) wait(done <-chan struct{}, limit <-chan time.Time) bool {
	select {
	case <-done:
		return true
	case <-limit:
		return false
	case <-p.timeUp:
	}
	started := time.Now()
	defer func() { p.left -= time.Since(started) }()
	select {
	case <-done:
		return true
	case <-time.After(p.left):
		return false
	}
}

func sameDestination(a, b io.Writer) bool {
	fileA, isFileA := a.(*os.File)
	fileB, isFileB := b.(*os.File)
	if !isFileA || !isFileB {
		return reflect.ValueOf(a).Comparable() && a == b
	}
	infoA, errA := fileA.Stat()
	infoB, errB := fileB.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
