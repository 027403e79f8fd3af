package cli

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/job/internal/parallel"
)

const (
	// streamGrace is how long, in all, a stream's reader is waited for after the deadline.
	streamGrace = time.Second
	// maxQueuedLog is how many bytes of log lines may wait for their reader.
	maxQueuedLog = 1 << 20
	// chunkBytes is the most that is copied for one write.
	chunkBytes = 64 << 10
)

var errNotRead = errors.New("nobody is reading the output")

// streams are standard output and standard error. Two rules keep a reader from holding the Lease:
// a log line never waits, and nothing is printed on standard output until the Lease is released.
type streams struct {
	stdout io.Writer
	log    *logQueue
	// deadline ends the wait for both readers. It is a signal, or the end of a run's time.
	deadline <-chan struct{}
	// outputGrace and logGrace are what each stream has left of streamGrace.
	outputGrace, logGrace time.Duration
}

func newStreams(stdout, stderr io.Writer, deadline <-chan struct{}) *streams {
	return &streams{stdout: stdout, log: &logQueue{out: stderr}, deadline: deadline, outputGrace: streamGrace, logGrace: streamGrace}
}

// Write prints on standard output. The log goes first, since the two may have one reader.
func (s *streams) Write(p []byte) (written int, _ error) {
	s.flushLog()
	for chunk := range slices.Chunk(p, chunkBytes) {
		if s.outputGrace <= 0 {
			return written, errNotRead
		}
		chunk = bytes.Clone(chunk) // the write may outlast this call
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			err = writeTo(s.stdout, chunk)
		}()
		if !s.await(done, &s.outputGrace) {
			return written, errNotRead
		}
		if err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

func (s *streams) flushLog() {
	if emptied := s.log.backlog(); emptied != nil && s.logGrace > 0 {
		s.await(emptied, &s.logGrace)
	}
}

// await reports whether done came in time. What it waits past the deadline is taken from grace.
func (s *streams) await(done <-chan struct{}, grace *time.Duration) bool {
	select {
	case <-done:
		return true
	case <-s.deadline:
	}
	started := time.Now()
	defer func() { *grace -= time.Since(started) }()
	select {
	case <-done:
		return true
	case <-time.After(*grace):
		return false
	}
}

func writeTo(out io.Writer, p []byte) error {
	return parallel.Catch(func() error {
		_, err := out.Write(p)
		return err
	})
}

// logQueue is standard error. A goroutine writes its lines in order, so that nobody else waits for the reader.
type logQueue struct {
	out io.Writer

	mu sync.Mutex
	// lines starts with the one that is being written.
	lines [][]byte
	size  int
	// emptied is closed when the goroutine ends. It is nil while there is none.
	emptied chan struct{}
	dropped int
	ended   bool
}

// Write takes a log line, and drops it if the queue is full.
func (q *logQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.ended:
	case q.size >= maxQueuedLog:
		q.dropped++
	default:
		q.enqueue(bytes.Clone(line))
	}
	return len(line), nil
}

// tell takes a message for a person. That is never dropped, since it may be all that a command says.
func (q *logQueue) tell(message string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.enqueue([]byte(message))
}

func (q *logQueue) enqueue(line []byte) {
	q.lines = append(q.lines, line)
	q.size += len(line)
	if q.emptied == nil {
		q.emptied = make(chan struct{})
		go q.empty()
	}
}

func (q *logQueue) empty() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.lines) > 0 {
		line := q.lines[0]
		q.mu.Unlock()
		_ = writeTo(q.out, line) // there is nowhere left to report a log that cannot be written
		q.mu.Lock()
		q.lines = q.lines[1:]
		q.size -= len(line)
	}
	close(q.emptied)
	q.emptied = nil
}

// backlog returns a channel that is closed once all is written, or nil if it is.
func (q *logQueue) backlog() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.emptied
}

// endLog takes no more log lines, waits for those that are queued, and returns how many the reader has missed.
func (s *streams) endLog() (missed int) {
	q := s.log
	q.mu.Lock()
	q.ended = true
	q.mu.Unlock()
	s.flushLog()

	q.mu.Lock()
	defer q.mu.Unlock()
	missed = q.dropped + len(q.lines)
	q.lines = q.lines[:min(1, len(q.lines))] // a write that has begun cannot be called back
	return missed
}
