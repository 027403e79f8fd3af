package cli

import (
	"io"
	"log/slog"
	"sync"

	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxQueuedLog is how many bytes of log lines may wait for their reader.
const maxQueuedLog = 1 << 20

// logOutput is standard error. A run logs while it holds the Lease, so no write waits
// for the reader: lines are queued, and a goroutine writes them in order.
type logOutput struct {
	out io.Writer
	// direct logs past the queue. Only the goroutine that empties the queue uses it.
	direct *slog.Logger

	mu sync.Mutex
	// queue starts with the line that is being written.
	queue       []queuedLine
	queuedBytes int
	// emptied is closed when the goroutine ends. It is nil while there is none.
	emptied chan struct{}
	dropped int
	muted   bool
	// givenUp is set once nobody is to wait for the queue any more.
	givenUp bool
}

type queuedLine struct {
	text string
	// droppedAfter counts the lines that came next, and found no room.
	droppedAfter int
}

// Write takes a command's message for a person. That is never dropped, since it may be all that the command says.
func (o *logOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.enqueue(text.Bounded(string(p), text.NoticeBytes))
	return len(p), nil
}

// logLines takes the logger's lines, which are printable already and may have colours.
type logLines struct{ *logOutput }

func (o logLines) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.muted:
	case o.queuedBytes >= maxQueuedLog:
		o.queue[len(o.queue)-1].droppedAfter++
		o.dropped++
	default:
		o.enqueue(string(p))
	}
	return len(p), nil
}

func (o *logOutput) enqueue(text string) {
	o.queue = append(o.queue, queuedLine{text: text})
	o.queuedBytes += len(text)
	if o.emptied == nil {
		o.emptied = make(chan struct{})
		go o.empty()
	}
}

func (o *logOutput) empty() {
	for text, more := o.first(); more; text, more = o.first() {
		// There is nowhere left to report a log that cannot be written.
		_ = parallel.Catch(func() error {
			_, err := io.WriteString(o.out, text)
			return err
		})
		if dropped := o.removeFirst(); dropped > 0 {
			o.direct.Warn("log lines were dropped here, because nobody was reading them", "code", report.NoticeLogDropped, "lines", dropped)
		}
	}
}

// first returns the line to write. If there is none, the goroutine must end.
func (o *logOutput) first() (text string, more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) > 0 {
		return o.queue[0].text, true
	}
	close(o.emptied)
	o.emptied = nil
	return "", false
}

func (o *logOutput) removeFirst() (droppedAfter int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	written := o.queue[0]
	o.queue[0] = queuedLine{}
	o.queue = o.queue[1:]
	o.queuedBytes -= len(written.text)
	return written.droppedAfter
}

// backlog returns a channel that is closed once all is written, or nil if there is nothing to wait for.
func (o *logOutput) backlog() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.givenUp {
		return nil
	}
	return o.emptied
}

// mute ends the log. kubectl logs merges the two streams, and the summary must be the last line there.
func (o *logOutput) mute() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.muted = true
}

// dropBacklog gives up the lines that still wait, and returns how many the reader has missed in all.
func (o *logOutput) dropBacklog() (missed int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	missed = o.dropped + len(o.queue)
	if len(o.queue) > 0 {
		o.givenUp = true
		o.queue = []queuedLine{{text: o.queue[0].text}} // its write cannot be called back
		o.queuedBytes = len(o.queue[0].text)
	}
	return missed
}
