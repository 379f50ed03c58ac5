// Package logfile keeps what servers write to standard error, in files of bounded size that hold no secret.
package logfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/disk"
)

const (
	// maxLine is the length at which a line is cut.
	maxLine = 8 << 10
	cutMark = " [cut]"
	// maxBatch is more lines than a file has room for.
	maxBatch  = 32 << 10
	maxRecent = 200
	// gather is how long lines wait for others, to be masked and written together.
	gather = 20 * time.Millisecond
	// The longest that Printf and Close wait for the disk.
	noteWait, closeWait = 100 * time.Millisecond, 2 * time.Second

	// noteMark begins a note of mcpform's own, and serverMark a server's line, which so cannot pass for one.
	noteMark, serverMark = "mcpform: ", "| "
	timeLayout           = "2006-01-02T15:04:05.000Z07:00 "
)

// Log is one process's handle on a log. It is safe for concurrent use.
//
// Text passes three stages, each under its own lock, so that neither masking nor the disk holds a server up.
type Log struct {
	path string

	input   sync.Mutex
	partial []byte // the line that has not ended, up to one byte over maxLine
	pending []byte // whole lines, not yet masked
	skipped bool
	due     bool // whether a flush is on its way
	closed  bool

	masking sync.Mutex
	hider   hider
	recent  []string
	ready   []byte // masked and stamped lines, not yet written

	writing sync.Mutex
}

// Open opens a log for appending, and makes it and its folder if need be. Several processes may write the same one.
func Open(path string) (*Log, error) {
	file, err := create(path)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the log %s: %w", path, disk.Cause(err))
	}
	return &Log{path: path}, nil
}

func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Discard returns a log that masks and remembers, and has no file.
func Discard() *Log { return &Log{} }

// Name returns the name of the log's file, or "" if it has none.
func (l *Log) Name() string {
	_, name := filepath.Split(l.path)
	return name
}

// Hide keeps values out of the log, also in their usual encodings. One of under four bytes is not
// looked for: hiding it everywhere would give it away.
func (l *Log) Hide(values ...string) {
	l.masking.Lock()
	defer l.masking.Unlock()
	for _, value := range values {
		l.hider.add(value)
	}
}

// Mask returns a text without the hidden values, and without tokens of a known shape.
func (l *Log) Mask(text string) string { return coverShapes(l.mask(text, true)) }

// MaskKnown hides only the hidden values. It is for results, in which a guess would ruin an id or a digest.
func (l *Log) MaskKnown(text string) string { return l.mask(text, false) }

func (l *Log) mask(text string, message bool) string {
	l.masking.Lock()
	defer l.masking.Unlock()
	return l.hider.whole(text, message)
}

// Write takes a server's standard error. It never fails or waits for the disk; of a flood, it keeps the end.
func (l *Log) Write(p []byte) (int, error) {
	l.input.Lock()
	defer l.input.Unlock()
	if l.closed {
		return len(p), nil
	}
	for line := range bytes.Lines(p) {
		line, ended := bytes.CutSuffix(line, []byte{'\n'})
		l.partial = append(l.partial, line[:min(len(line), maxLine+1-len(l.partial))]...)
		if ended {
			l.endLine()
		}
	}
	l.schedule()
	return len(p), nil
}

// endLine moves the open line to the pending ones. The caller holds input.
func (l *Log) endLine() {
	l.pending = append(append(l.pending, l.partial...), '\n')
	l.partial = l.partial[:0]
	if len(l.pending) > 2*maxFile {
		_, rest, _ := bytes.Cut(l.pending[maxFile:], []byte{'\n'})
		l.pending, l.skipped = append(l.pending[:0], rest...), true
	}
}

// schedule sees that pending lines are flushed, by one goroutine at most. The caller holds input.
func (l *Log) schedule() {
	if l.due || len(l.pending) == 0 {
		return
	}
	l.due = true
	time.AfterFunc(gather, func() {
		l.flush()
		l.input.Lock()
		defer l.input.Unlock()
		l.due = false
		l.schedule()
	})
}

// Printf adds a note of mcpform's own.
func (l *Log) Printf(format string, args ...any) {
	l.masking.Lock()
	if l.drain() {
		stamp := time.Now().Format(timeLayout)
		for line := range strings.Lines(l.hider.whole(clean(fmt.Sprintf(format, args...)), true)) {
			if line = strings.TrimSuffix(line, "\n"); len(line) > maxLine {
				line = strings.ToValidUTF8(line[:maxLine], "") + cutMark
			}
			l.add(stamp, noteMark+line)
		}
	}
	l.masking.Unlock()
	l.flushWithin(noteWait)
}

// Recent returns the last n lines, up to 200, masked and without timestamps. A line that has not ended is the last.
func (l *Log) Recent(n int) []string {
	l.masking.Lock()
	defer l.masking.Unlock()
	l.drain()
	lines := slices.Clone(l.recent)
	l.input.Lock()
	open := string(l.partial)
	l.input.Unlock()
	if open != "" {
		lines = append(lines, l.hider.fork().lines(open+"\n")...)
	}
	return last(lines, min(n, maxRecent))
}

// Close writes what is left. Whatever comes later is dropped.
func (l *Log) Close() error {
	l.input.Lock()
	if len(l.partial) > 0 {
		l.endLine()
	}
	l.closed = true
	l.input.Unlock()
	l.flushWithin(closeWait)
	return nil
}

// drain masks the pending lines, and reports whether the log is still open. The caller holds masking.
func (l *Log) drain() (open bool) {
	l.input.Lock()
	batch, skipped, open := l.pending, l.skipped, !l.closed
	l.pending, l.skipped = nil, false
	l.input.Unlock()
	for extra := bytes.Count(batch, []byte{'\n'}) - maxBatch; extra > 0; extra-- {
		batch, skipped = batch[bytes.IndexByte(batch, '\n')+1:], true
	}
	stamp := time.Now().Format(timeLayout)
	if skipped {
		l.add(stamp, noteMark+"the server wrote too much too fast, and lines were left out")
	}
	for _, line := range l.hider.lines(string(batch)) {
		l.add(stamp+serverMark, line)
	}
	return open
}

// add remembers a masked line, and readies it for the file. The caller holds masking.
func (l *Log) add(prefix, line string) {
	if l.recent = append(l.recent, strings.Clone(line)); len(l.recent) >= 2*maxRecent {
		l.recent = slices.Delete(l.recent, 0, maxRecent)
	}
	// The bound is reached only while the disk hangs.
	if l.path != "" && len(l.ready) < 4*maxFile {
		l.ready = append(append(append(l.ready, prefix...), line...), '\n')
	}
}

// flush writes the lines that have ended.
func (l *Log) flush() {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.masking.Lock()
	l.drain()
	ready := l.ready
	l.ready = nil
	l.masking.Unlock()
	if len(ready) > 0 {
		appendLines(l.path, ready)
	}
}

// flushWithin lets a slow flush go on in the background.
func (l *Log) flushWithin(limit time.Duration) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.flush()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func last(lines []string, n int) []string { return lines[len(lines)-max(0, min(n, len(lines))):] }
