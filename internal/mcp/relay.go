package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/idle"
)

const (
	// drainTime is how long answers are awaited once the client's input has ended.
	drainTime = 5 * time.Second
	// lastWords is how long a side that is known to be ending has to say why, or to take its last frames.
	lastWords = 2 * time.Second
)

// ErrServerEnded is the cause where a server ended in order, though its client had not.
var ErrServerEnded = errors.New("the server ended")

// Relay copies frames both ways until one side ends, and then closes both. It returns nil if the client ended it.
//
// People pipe requests in, so when the client's input ends those in flight have five seconds more.
// A request that the server leaves unanswered in the end gets a CodeUnavailable error.
func Relay(client, server Transport) error { return relay(client, server, drainTime) }

// RelayUntil is Relay for a process that does nothing else. It also ends with a context.
func RelayUntil(ctx context.Context, client, server Transport) error {
	idle.TrimSoon()
	ended := make(chan error, 1)
	go func() { ended <- Relay(client, server) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return server.Close()
	}
}

func relay(client, server Transport, drain time.Duration) error {
	open := &openRequests{ids: map[string][]byte{}, settled: make(chan struct{})}
	var clientRead, serverWrite, serverRead error
	up := start(func() {
		for serverWrite == nil {
			var frame []byte
			if frame, clientRead = client.Read(); clientRead != nil {
				return
			}
			open.add(frame)
			serverWrite = server.Write(frame)
		}
	})
	down := start(func() {
		for {
			var frame []byte
			if frame, serverRead = server.Read(); serverRead != nil || client.Write(frame) != nil {
				return
			}
			open.remove(frame)
		}
	})

	var cause error
	why := "the client's input ended, and the server did not answer in time"
	select {
	case <-down:
		cause = serverCause(serverRead)
	case <-up:
		switch {
		case serverWrite != nil:
			// "Exited with code 1" says more than "broken pipe".
			if cause = serverWrite; await(down, lastWords) {
				cause = serverCause(serverRead)
			}
		case errors.Is(clientRead, io.EOF):
			open.finish()
			select {
			case <-open.settled:
			case <-time.After(drain):
			case <-down:
				// A server that ends without its answers has failed, whichever side was first.
				if len(open.left()) > 0 {
					cause = serverCause(serverRead)
				}
			}
		case !errors.Is(clientRead, io.ErrClosedPipe):
			cause = clientRead
		}
	}
	if cause != nil {
		why = cause.Error()
	}

	closed := start(func() { _ = server.Close() })
	if len(open.left()) > 0 {
		await(start(func() {
			<-down // No request is answered twice.
			for _, id := range open.left() {
				_ = client.Write(ErrorFrame(id, CodeUnavailable, why))
			}
		}), lastWords)
	}
	_ = client.Close()
	<-closed
	return cause
}

// serverCause words the error of a server's Read.
func serverCause(err error) error {
	if errors.Is(err, io.EOF) {
		return ErrServerEnded
	}
	return err
}

// openRequests are those whose answers the client waits for.
type openRequests struct {
	sync.Mutex
	ids      map[string][]byte
	finished bool
	// settled is closed when none is open, and no more will come.
	settled chan struct{}
}

func (o *openRequests) add(frame []byte) {
	messages := Messages(frame)
	o.Lock()
	defer o.Unlock()
	for _, m := range messages {
		if key, ok := m.Cancels(); ok {
			delete(o.ids, key)
		} else if m.IsRequest() && !isListen(m.Method) {
			o.makeRoom()
			o.ids[IDKey(m.ID)] = bytes.Clone(m.ID)
		}
	}
}

// makeRoom keeps memory flat with a server that does not answer. A request that is forgotten still
// gets its answer; it only lacks the error that the others get when the server ends.
func (o *openRequests) makeRoom() {
	const most = 1 << 16
	if len(o.ids) < most {
		return
	}
	for key := range o.ids {
		if delete(o.ids, key); len(o.ids) <= most/2 {
			return
		}
	}
}

func (o *openRequests) remove(frame []byte) {
	messages := Messages(frame)
	o.Lock()
	defer o.Unlock()
	for _, m := range messages {
		if m.IsResponse() {
			delete(o.ids, IDKey(m.ID))
		}
	}
	o.settle()
}

func (o *openRequests) finish() {
	o.Lock()
	defer o.Unlock()
	o.finished = true
	o.settle()
}

func (o *openRequests) settle() {
	if o.finished && len(o.ids) == 0 && !isDone(o.settled) {
		close(o.settled)
	}
}

func (o *openRequests) left() [][]byte {
	o.Lock()
	defer o.Unlock()
	return slices.SortedFunc(maps.Values(o.ids), bytes.Compare)
}
