// Package mcp moves raw JSON-RPC frames between MCP clients and servers.
//
// Everything here is a Transport, or wraps one in another, so the launcher, the probes and
// the proxy are all put together from the same parts. Frames pass byte for byte.
package mcp

// MaxFrame is the size of the largest frame. A larger one is answered with an error.
const MaxFrame = 64 << 20

// Transport is one end of a connection.
type Transport interface {
	// Read returns the next frame: one JSON value, without a line end, that the caller may keep.
	// It returns io.EOF when the other end has ended in order, and otherwise an error that says why it has.
	// One goroutine reads at a time.
	Read() ([]byte, error)
	// Write sends a frame, which the caller does not change afterwards. It is safe for concurrent use.
	Write(frame []byte) error
	// Close ends the connection and all that it started, and makes a blocked Read or Write return. It may be called again.
	Close() error
}

// Dial starts a server, or connects to one.
type Dial func() (Transport, error)
