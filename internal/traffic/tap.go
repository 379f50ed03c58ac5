// Package traffic sees and changes what passes between a client and a server: the tap, recordings, and their replay.
package traffic

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Direction says who sent a message.
type Direction string

// The directions.
const (
	ToServer Direction = "client_to_server"
	ToClient Direction = "server_to_client"
)

// Reverse returns the direction of an answer.
func (d Direction) Reverse() Direction {
	if d == ToServer {
		return ToClient
	}
	return ToServer
}

// Transport is how a client is connected.
type Transport string

// The transports.
const (
	Stdio      Transport = "stdio"
	SSE        Transport = "sse"
	Streamable Transport = "streamable_http"
)

// Event is a frame at the tap. Nobody changes its bytes.
type Event struct {
	// Connection counts from 1. Each has a server of its own, and so its own ids.
	Connection int64
	Transport  Transport
	Direction  Direction
	Time       time.Time
	Frame      []byte
	// Original is nil unless the frame was modified. Dropped says that it did not pass.
	Original []byte
	Dropped  bool
}

// Observer is told of each frame as it passes or is dropped, from any goroutine. It must not hold the traffic up.
type Observer interface {
	Observe(Event)
	// Closed says that a connection has ended.
	Closed(connection int64)
}

// Holder can stop frames on their way.
type Holder interface {
	// Hold reports whether it keeps a frame. It then calls release at most once, with the frame to pass on, with nil to drop it, or with Withdraw().
	// why ends the error of whoever waits for a dropped frame.
	Hold(e Event, release func(frame []byte, why string)) bool
	// Closed says, once or more, that a connection has ended.
	Closed(connection int64)
}

// Withdraw returns what a Holder releases for a frame that nobody waits for any more: it is dropped, with no answer.
func Withdraw() []byte { return []byte{} }

// Tap is the steps that all connections of one run go through.
type Tap struct {
	Observers []Observer
	// Holder may be nil.
	Holder Holder

	connections atomic.Int64
}

// Wrap puts the tap in front of a server, for a client that came by some transport.
func (t *Tap) Wrap(server mcp.Transport, by Transport) mcp.Transport {
	c := &connection{Tap: t, server: server, id: t.connections.Add(1), by: by, closed: make(chan struct{})}
	c.close = sync.OnceValue(func() error {
		if close(c.closed); t.Holder != nil {
			t.Holder.Closed(c.id)
		}
		for _, o := range t.Observers {
			o.Closed(c.id)
		}
		return server.Close()
	})
	if t.Holder != nil {
		c.inbox, c.ended = make(chan []byte), make(chan struct{})
		go c.pump()
	}
	return c
}

type connection struct {
	*Tap
	server mcp.Transport
	id     int64
	by     Transport
	close  func() error
	closed chan struct{}

	// With a holder, the client's frames come from more than one goroutine. cause is set before ended is closed.
	inbox chan []byte
	ended chan struct{}
	cause error
}

func (c *connection) Close() error { return c.close() }

func (c *connection) event(d Direction, frame []byte) Event {
	return Event{Connection: c.id, Transport: c.by, Direction: d, Frame: frame}
}

func (c *connection) observe(e Event) {
	e.Time = time.Now()
	for _, o := range c.Observers {
		o.Observe(e)
	}
}

func (c *connection) Write(frame []byte) error { return c.offer(c.event(ToServer, frame)) }

func (c *connection) Read() ([]byte, error) {
	if c.Holder == nil {
		frame, err := c.server.Read()
		if err == nil {
			c.observe(c.event(ToClient, frame))
		}
		return frame, err
	}
	select {
	case frame := <-c.inbox:
		return frame, nil
	case <-c.ended:
		return nil, c.cause
	case <-c.closed:
		return nil, io.ErrClosedPipe
	}
}

func (c *connection) pump() {
	defer close(c.ended)
	for c.cause == nil {
		var frame []byte
		if frame, c.cause = c.server.Read(); c.cause == nil {
			c.cause = c.offer(c.event(ToClient, frame))
		}
	}
}

// offer passes a frame on, unless the holder keeps it. Others then overtake it.
func (c *connection) offer(e Event) error {
	if c.Holder == nil || !c.Holder.Hold(e, func(frame []byte, why string) { c.release(e, frame, why) }) {
		return c.pass(e)
	}
	select {
	case <-c.closed:
		c.Holder.Closed(c.id) // The frame may have come too late for the first time.
	default:
	}
	return nil
}

func (c *connection) pass(e Event) error {
	if c.observe(e); e.Direction == ToServer {
		return c.server.Write(e.Frame)
	}
	select {
	case c.inbox <- e.Frame:
		return nil
	case <-c.closed:
	case <-c.ended:
	}
	return io.ErrClosedPipe
}

// release ends a hold. A side that is gone by then shows in its own reads.
func (c *connection) release(e Event, frame []byte, why string) {
	if len(frame) > 0 {
		if !bytes.Equal(frame, e.Frame) {
			e.Frame, e.Original = frame, e.Frame
		}
		_ = c.pass(e)
		return
	}
	e.Dropped = true
	if c.observe(e); frame != nil {
		return
	}
	// Whoever waits for an answer gets one.
	for _, m := range mcp.Messages(e.Frame) {
		if m.IsRequest() {
			_ = c.pass(c.event(e.Direction.Reverse(), mcp.ErrorFrame(m.ID, mcp.CodeDropped, "the request was dropped at the proxy"+why)))
		} else if m.IsResponse() {
			_ = c.pass(c.event(e.Direction, mcp.ErrorFrame(m.ID, mcp.CodeDropped, "the answer was dropped at the proxy"+why)))
		}
	}
}
