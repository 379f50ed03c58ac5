package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Error is a server's answer to a request that failed, or a transport's in its stead.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string {
	if e.Code <= mcp.CodeUnavailable && e.Code >= mcp.CodeNeedsLogin {
		return e.Message // The transport's own words.
	}
	return fmt.Sprintf("the server answered with error %d: %s", e.Code, e.Message)
}

// Code returns the code of the Error in err, or 0.
func Code(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return 0
}

// linger is how long to wait for what is about to happen: the end of a process, or of a dial.
const linger = time.Second

// answer is the result of a request, or why there is none.
type answer struct {
	result json.RawMessage
	err    error
}

// waiter is a request that has no answer yet.
type waiter struct {
	id     string
	answer chan answer
}

// conn pairs the requests on one transport with their answers.
type conn struct {
	transport mcp.Transport
	// outbox keeps frames in order, and lets a sender give up on a server that does not read.
	outbox chan []byte
	ended  chan struct{}

	mu      sync.Mutex
	last    int
	waiting []waiter
	cause   error
}

// open dials, and gives up when ctx ends.
func open(ctx context.Context, dial mcp.Dial) (*conn, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	type dialled struct {
		transport mcp.Transport
		err       error
	}
	result, over := make(chan dialled), make(chan struct{})
	go func() {
		defer close(over)
		transport, err := dial()
		select {
		case result <- dialled{transport, err}:
		case <-ctx.Done():
			if err == nil {
				_ = transport.Close()
			}
		}
	}()
	select {
	case d := <-result:
		if d.err != nil {
			return nil, d.err
		}
		c := &conn{transport: d.transport, outbox: make(chan []byte, 256), ended: make(chan struct{})}
		go c.read()
		go c.write()
		return c, nil
	case <-ctx.Done():
		select {
		case <-over:
		case <-time.After(linger):
		}
		return nil, context.Cause(ctx)
	}
}

func (c *conn) close() error {
	c.end(errors.New("the connection is closed"))
	return c.transport.Close()
}

// end fails every request, now and later, with the first cause that it is given.
func (c *conn) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cause != nil {
		return
	}
	for _, w := range c.waiting {
		w.answer <- answer{err: cause}
	}
	c.cause, c.waiting = cause, nil
	close(c.ended)
}

func (c *conn) write() {
	for {
		select {
		case <-c.ended:
			return
		case frame := <-c.outbox:
			if err := c.transport.Write(frame); err != nil {
				// A broken pipe says less than the reader is about to.
				select {
				case <-c.ended:
				case <-time.After(linger):
					c.end(fmt.Errorf("cannot write to the server: %w", err))
				}
				return
			}
		}
	}
}

func (c *conn) read() {
	for {
		frame, err := c.transport.Read()
		if err == io.EOF { //nolint:errorlint // An error that wraps it says more.
			err = errors.New("the server ended without an answer")
		}
		if err != nil {
			c.end(err)
			return
		}
		for _, m := range mcp.Messages(frame) {
			if m.IsRequest() {
				c.send(reply(m))
			} else if m.IsResponse() {
				c.deliver(m)
			}
		}
	}
}

// reply answers a request of the server's own. Some servers do not stop while one is open.
func reply(m mcp.Message) []byte {
	result, known := map[string]string{"ping": `{}`, "roots/list": `{"roots":[]}`}[m.Method]
	if !known {
		return mcp.ErrorFrame(m.ID, mcp.CodeMethodNotFound, "method not found")
	}
	return mcp.ResultFrame(m.ID, []byte(result))
}

func (c *conn) deliver(m mcp.Message) {
	a := answer{result: m.Result}
	if m.Failure() != nil {
		e := &Error{}
		if json.Unmarshal(m.Error, e) != nil {
			e.Message = string(m.Error)
		}
		a = answer{err: e}
	}
	id := string(bytes.Trim(m.ID, `"`)) // Some servers send a number back as a string.
	// A server that cannot make out a request refuses it without its id.
	nameless := a.err != nil && (id == "" || id == "null")
	if w, ok := c.take(func(w waiter) bool { return nameless || w.id == id }); ok {
		w.answer <- a
	}
}

// take removes the oldest open request that matches.
func (c *conn) take(match func(waiter) bool) (waiter, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.waiting, match)
	if i < 0 {
		return waiter{}, false
	}
	w := c.waiting[i]
	c.waiting = slices.Delete(c.waiting, i, i+1)
	return w, true
}

func (c *conn) send(frame []byte) {
	select {
	case c.outbox <- frame:
	default:
		c.end(errors.New("the server does not read its input"))
	}
}

// ask sends a request, and does not wait. Its answer comes once.
func (c *conn) ask(method string, params map[string]any) waiter {
	c.mu.Lock()
	c.last++
	w := waiter{strconv.Itoa(c.last), make(chan answer, 1)}
	frame, err := encode(json.Number(w.id), method, params)
	if c.cause != nil {
		err = c.cause
	}
	if err == nil {
		c.waiting = append(c.waiting, w)
	}
	c.mu.Unlock()
	if err != nil {
		w.answer <- answer{err: err}
	} else {
		c.send(frame)
	}
	return w
}

func (c *conn) notify(method string, params map[string]any) {
	if frame, err := encode("", method, params); err == nil {
		c.send(frame)
	}
}

// call sends a request and waits for its answer.
func (c *conn) call(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	w := c.ask(method, params)
	select {
	case a := <-w.answer:
		return a.result, a.err
	case <-ctx.Done():
		if _, open := c.take(func(other waiter) bool { return other == w }); open && method != initialize {
			c.notify("notifications/cancelled", map[string]any{"requestId": json.Number(w.id)})
		}
		return nil, context.Cause(ctx)
	}
}

// encode writes a request, or without an id a notification.
func encode(id json.Number, method string, params map[string]any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Version string         `json:"jsonrpc"`
		ID      json.Number    `json:"id,omitempty"`
		Method  string         `json:"method"`
		Params  map[string]any `json:"params,omitzero"`
	}{"2.0", id, method, params})
	return bytes.TrimSpace(b.Bytes()), err
}
