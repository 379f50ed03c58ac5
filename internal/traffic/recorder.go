package traffic

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/disk"
)

const (
	// gather is how long messages wait for others, to be written together. A kill loses no more, if the disk keeps up.
	gather = 10 * time.Millisecond
	// closeWait is the longest that Close waits for the disk.
	closeWait = 3 * time.Second
	// eventSize is about what an event takes in memory besides its frames.
	eventSize = 128
	// writeSize is how much is written at once, and pruneSize how much between two looks at the whole store.
	writeSize, pruneSize = 256 << 10, 16 << 20
)

var errBehind = errors.New("the disk did not keep up with the traffic")

// Recorder is the Observer that writes a recording. The traffic only queues events; all else happens on a goroutine of its own.
type Recorder struct {
	store Store
	log   func(format string, args ...any)
	wake  chan struct{}
	done  chan struct{}

	mu      sync.Mutex
	queue   []Event
	backlog int
	// over says that no more events are taken, and behind that this is for a full queue.
	over, behind bool

	// The rest belongs to the goroutine.
	hider        *Hider
	draft        *draft
	lines        []byte
	sequence     int64
	size, pruned int64
}

// Record begins a recording. It cannot fail: what goes wrong ends the recording, and is told to log.
// secrets holds the values to keep out of it, by their names.
func (s Store) Record(server Server, secrets map[string]string, log func(format string, args ...any)) *Recorder {
	r := &Recorder{store: s, log: log, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go r.run(Header{StartedAt: time.Now().UTC().Truncate(time.Microsecond), Server: server, Transport: Stdio}, secrets)
	return r
}

// Observe implements Observer.
func (r *Recorder) Observe(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.over:
	case r.backlog > r.store.limits().Backlog:
		r.over, r.behind = true, true
		go r.log("the recording stops, and the traffic goes on: %v", errBehind)
	default:
		r.backlog += len(e.Frame) + len(e.Original) + eventSize
		if r.queue = append(r.queue, e); len(r.queue) == 1 {
			r.signal()
		}
	}
}

// Closed implements Observer.
func (*Recorder) Closed(int64) {}

// Close writes what is left, and ends the recording.
func (r *Recorder) Close() {
	r.mu.Lock()
	r.over = true
	r.mu.Unlock()
	r.signal()
	select {
	case <-r.done:
	case <-time.After(closeWait):
		r.log("the recording lacks its end: %v", errBehind)
	}
}

func (r *Recorder) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *Recorder) run(h Header, secrets map[string]string) {
	defer close(r.done)
	err := r.begin(h, secrets)
	if err == nil {
		err = r.drain()
	}
	r.mu.Lock()
	r.over, r.queue = true, nil
	r.mu.Unlock()
	if r.draft != nil {
		if r.draft.EndedAt = new(time.Now().UTC().Truncate(time.Microsecond)); err != nil {
			r.draft.Stopped = kept(disk.Cause(err).Error())
		}
		err = cmp.Or(err, r.draft.save())
		r.draft.close()
	}
	if err != nil && !errors.Is(err, errBehind) {
		r.log("the recording stops, and the traffic goes on: %v", disk.Cause(err))
	}
}

func (r *Recorder) begin(h Header, secrets map[string]string) error {
	r.hider = NewHider(secrets)
	words := h.Server.Command
	h.Server.Command, h.Server.URL = nil, r.hider.Text(h.Server.URL)
	for _, word := range words {
		h.Server.Command = append(h.Server.Command, r.hider.Text(word))
	}
	d, err := r.store.create(h)
	if err != nil {
		return err
	}
	if err := d.save(); err != nil {
		d.discard()
		return err
	}
	r.draft = d
	r.log("recording %s", d.ID)
	r.store.prune()
	return nil
}

func (r *Recorder) drain() error {
	var events []Event
	for {
		<-r.wake
		r.mu.Lock()
		events, r.queue, r.backlog = r.queue, events[:0], 0
		over, behind := r.over, r.behind
		r.mu.Unlock()
		for _, e := range events {
			if err := r.add(e); err != nil {
				return cmp.Or(r.flush(), err)
			}
		}
		if err := r.flush(); err != nil || over && !behind {
			return err
		} else if behind {
			return errBehind
		}
		clear(events)
		time.Sleep(gather)
	}
}

func (r *Recorder) add(e Event) error {
	if r.sequence == 0 && e.Transport != r.draft.Transport {
		r.draft.Transport = e.Transport
		if err := r.draft.save(); err != nil {
			return err
		}
	}
	m := Message{Time: e.Time, Connection: e.Connection, Direction: e.Direction, Transport: e.Transport, Dropped: e.Dropped}
	if e.Original != nil {
		m.Original = r.hider.JSON(storable(e.Original))
	}
	for raw := range unbatch(r.hider.JSON(storable(e.Frame))) {
		r.sequence++
		m.Sequence, m.Raw = r.sequence, raw
		before := len(r.lines)
		if r.lines = m.appendLine(r.lines); r.size+int64(len(r.lines)) > r.store.limits().One {
			r.lines = r.lines[:before]
			return fmt.Errorf("it has reached %d MB, the limit of one recording", r.store.limits().One/1e6)
		}
		m.Original = nil // That of a batch goes with its first message.
		if len(r.lines) >= writeSize {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// unbatch returns the messages of a frame that is valid JSON. Each is good until the next.
func unbatch(frame []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if frame[0] != '[' || len(bytes.TrimSpace(frame[1:])) == 1 {
			yield(frame)
			return
		}
		decoder := jsontext.NewDecoder(bytes.NewBuffer(frame), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		_, _ = decoder.ReadToken()
		for decoder.PeekKind() != ']' {
			if message, err := decoder.ReadValue(); err != nil || !yield(message) {
				return
			}
		}
	}
}

func (r *Recorder) flush() error {
	if len(r.lines) == 0 {
		return nil
	}
	n, err := r.draft.file.Write(r.lines)
	r.draft.Count += int64(bytes.Count(r.lines[:n], []byte{'\n'}))
	if r.size, r.lines = r.size+int64(n), r.lines[:0]; cap(r.lines) > 4*writeSize {
		r.lines = nil
	}
	if all := r.store.limits().All; err == nil && r.size-r.pruned > min(pruneSize, all/16) {
		if r.pruned = r.size; !r.store.prune() {
			return fmt.Errorf("the recordings that are being written have reached %d MB, the limit of all", all/1e6)
		}
	}
	return err
}
