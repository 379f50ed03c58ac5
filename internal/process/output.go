package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// lastWords is how long a pipe may be silent, once the tree is gone, before it counts as ended.
	lastWords = 200 * time.Millisecond
	// stall is how long a writer may take before the server's standard error is dropped instead.
	stall = time.Second
)

// output reads a server's pipe. It ends with the tree, even if a process out of reach holds the other end.
type output struct {
	file     *os.File
	finished atomic.Bool
	ended    bool
}

func (o *output) Read(buffer []byte) (int, error) {
	for !o.ended {
		finished := o.finished.Load()
		if finished {
			_ = o.file.SetReadDeadline(time.Now().Add(lastWords))
		}
		n, err := o.file.Read(buffer)
		if err == nil {
			return n, nil
		}
		if finished || !errors.Is(err, os.ErrDeadlineExceeded) {
			o.ended = true
			closeAll(o.file)
		}
	}
	return 0, io.EOF
}

// finish says that the tree is gone, and wakes a read that is waiting. Windows has no deadlines on
// these pipes, and needs none, since nothing leaves a job.
func (o *output) finish() {
	_ = o.file.SetReadDeadline(time.Now().Add(lastWords))
	o.finished.Store(true)
}

// drain copies from to its end. A writer that fails or stalls loses text, but never holds up the reading.
func drain(to io.Writer, from io.Reader) {
	queue, written := make(chan []byte, 16), make(chan struct{}, 1)
	go func() {
		defer close(written)
		for chunk := range queue {
			_, _ = to.Write(chunk)
			select {
			case written <- struct{}{}:
			default:
			}
		}
	}()
	buffer, stalled := make([]byte, 32<<10), false
	for {
		n, err := from.Read(buffer)
		if err != nil {
			break
		}
		if stalled && len(queue) == cap(queue) {
			continue
		}
		select {
		case queue <- bytes.Clone(buffer[:n]):
			stalled = false
		case <-time.After(stall):
			stalled = true
		}
	}
	close(queue)
	for busy := true; busy; {
		select {
		case _, busy = <-written:
		case <-time.After(stall):
			return
		}
	}
}
