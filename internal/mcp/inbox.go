package mcp

import (
	"io"
	"sync"
	"time"
)

// inbox is the reading half of a Transport whose frames come from more than one goroutine.
type inbox struct {
	// frames has no buffer, so that a slow reader slows the other end and large frames do not pile up.
	frames chan []byte
	// answers are mcpform's own. The buffer lets one goroutine write a request and only then read.
	answers       chan []byte
	ended, closed chan struct{}
	cause         error
	closing       sync.Once
}

func newInbox() *inbox {
	return &inbox{frames: make(chan []byte), answers: make(chan []byte, 256), ended: make(chan struct{}), closed: make(chan struct{})}
}

// Read returns the next frame, and io.ErrClosedPipe once this end is closed.
func (b *inbox) Read() ([]byte, error) {
	if isDone(b.closed) {
		return nil, io.ErrClosedPipe
	}
	if len(b.answers) > 0 {
		return <-b.answers, nil
	}
	select {
	case frame := <-b.frames:
		return frame, nil
	case frame := <-b.answers:
		return frame, nil
	case <-b.closed:
		return nil, io.ErrClosedPipe
	case <-b.ended:
		if len(b.answers) > 0 {
			return <-b.answers, nil
		}
		return nil, b.cause
	}
}

// deliver waits until the frame is read. A nil frame is skipped.
func (b *inbox) deliver(frame []byte) { b.put(b.frames, frame) }

// answer leaves a frame of mcpform's own to be read. A nil frame is skipped.
func (b *inbox) answer(frame []byte) { b.put(b.answers, frame) }

func (b *inbox) put(to chan<- []byte, frame []byte) {
	if frame == nil {
		return
	}
	select {
	case to <- frame:
	case <-b.closed:
	case <-b.ended:
	}
}

// end makes Read return the cause, after the answers that are left. It is called once.
func (b *inbox) end(cause error) {
	b.cause = cause
	close(b.ended)
}

func (b *inbox) close() { b.closing.Do(func() { close(b.closed) }) }

// pump delivers what a transport reads, sifted through f, until it ends.
func (b *inbox) pump(from Transport, f func(part []byte) []byte) {
	for !isDone(b.closed) {
		frame, err := from.Read()
		if err != nil {
			b.end(err)
			return
		}
		b.deliver(sift(frame, f))
	}
}

func isDone(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// await reports whether done was closed within the limit.
func await(done <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}

// start runs f in a goroutine, and returns a channel that is closed when it returns.
func start(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}
