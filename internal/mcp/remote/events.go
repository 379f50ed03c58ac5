package remote

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	// window bounds the search for a line end, which keeps it linear whichever kind a stream uses.
	window = 512
	// tailSize is how much is kept of the end of an event past the limit.
	tailSize = 256
)

// event is a server-sent event that has data. Past the limit, data is only its start, and tail its end.
type event struct {
	name       string
	data, tail []byte
}

// position is what a stream has said about resuming it.
type position struct {
	id    string
	retry time.Duration
}

// events reads server-sent events.
type events struct {
	in    *bufio.Reader
	limit int
	at    *position
	// started says that the place for a byte order mark has passed, and afterCR that a line feed would end no line.
	started, afterCR bool
}

// newEvents returns a reader of events with at most limit bytes of data, which keeps at up to date.
func newEvents(in io.Reader, limit int, at *position) *events {
	return &events{in: bufio.NewReader(in), limit: limit, at: at}
}

// next returns the next event, whose memory is the caller's. One that the stream's end cuts short is dropped.
func (r *events) next() (event, error) {
	var e event
	id := r.at.id
	for {
		line, tail, err := r.line()
		if err != nil {
			return event{}, err
		}
		if len(line) == 0 {
			if r.at.id = id; len(e.data) > 0 {
				return e, nil
			}
			e = event{}
			continue
		}
		name, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(name) {
		case "data":
			e.add(value, tail, r.limit)
		case "event":
			e.name = string(value)
		case "id":
			if text := string(value); httpguts.ValidHeaderFieldValue(text) {
				id = text
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.at.retry = min(max(time.Duration(ms), 10)*time.Millisecond, patience)
			}
		}
	}
}

// add appends a line of data. Its tail is set if the line itself was cut.
func (e *event) add(value, tail []byte, limit int) {
	switch {
	case e.tail != nil:
		e.tail = keepEnd(append(e.tail, '\n'), value)
	case e.data == nil && value == nil:
		e.data = []byte{}
	case e.data == nil:
		e.data = value
	default:
		e.data = append(append(e.data, '\n'), value...)
	}
	if tail != nil {
		e.tail = tail
	} else if e.tail == nil && len(e.data) > limit {
		e.tail = keepEnd(nil, e.data)
	}
}

// keepEnd appends to a tail, and keeps its last bytes.
func keepEnd(tail, more []byte) []byte {
	tail = append(tail, more[max(len(more)-tailSize, 0):]...)
	return tail[max(len(tail)-tailSize, 0):]
}

// line reads a line into new memory. Of one past the limit it returns the start and the tail.
func (r *events) line() (line, tail []byte, err error) {
	for {
		if _, err := r.in.Peek(1); err != nil {
			return nil, nil, err
		}
		chunk, _ := r.in.Peek(min(r.in.Buffered(), window))
		skip := r.afterCR && chunk[0] == '\n'
		if r.afterCR = false; skip {
			_, _ = r.in.Discard(1)
			continue
		}
		text, _, ended := bytes.Cut(chunk, []byte("\n"))
		text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
		if tail == nil && len(line) > r.limit+len("\ufeffdata: ") {
			tail = keepEnd(nil, line)
		}
		if tail != nil {
			tail = keepEnd(tail, text)
		} else {
			if len(line)+len(text) > cap(line) {
				line = slices.Grow(line, len(line)+len(text)) // Doubling copies less than append's own growth.
			}
			line = append(line, text...)
		}
		if !ended && !r.afterCR {
			_, _ = r.in.Discard(len(text))
			continue
		}
		_, _ = r.in.Discard(len(text) + 1)
		if !r.started {
			line, r.started = bytes.TrimPrefix(line, []byte("\ufeff")), true
		}
		return line, tail, nil
	}
}
