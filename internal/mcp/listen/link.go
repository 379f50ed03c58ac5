package listen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// maxCalls is how many requests may wait for one server.
const maxCalls = 4096

var errTaken = errors.New("a request with this id is still under way")

// kind says whose a server is.
type kind int

const (
	httpSession kind = iota
	sseSession
	sharedServer
)

// link is one server, and the requests that wait for it.
type link struct {
	handler *Handler
	id      string
	kind    kind
	server  mcp.Transport
	// unasked is a session's stream for what belongs to no request. With HTTP+SSE it is the only one.
	unasked *stream
	// spoke says that the shared server has given a result, and declining counts the refusals on their way to it.
	spoke     atomic.Bool
	declining atomic.Int32

	// The handler's lock guards these.
	users  int
	used   time.Time
	expiry *time.Timer

	mu sync.Mutex
	// calls are by the key of the id that the server knows.
	calls  map[string]*call
	serial int64
	// lingering says until when the shared server may still speak of requests that are over.
	lingering map[asker]time.Time
	// version is the revision that a session has agreed on, once it is initialized.
	version     string
	initialized bool
	cause       error
}

// call is a request that is owed an answer.
type call struct {
	// id and token are as the client wrote them.
	id, token json.RawMessage
	method    string
	asker
	key    string
	serial int64
	stream *stream
}

// admit notes the calls of one frame, or none of them. The shared server knows a call by its serial number.
func (l *link) admit(calls ...*call) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cause != nil {
		return l.cause
	}
	if len(calls) > 0 && len(l.calls)+len(calls) > maxCalls {
		return fmt.Errorf("%w: at most %d requests may wait for one server", errBusy, maxCalls)
	}
	for i, c := range calls {
		l.serial++
		if c.serial, c.key = l.serial, mcp.IDKey(c.id); l.kind == sharedServer {
			c.key = strconv.FormatInt(c.serial, 10)
		}
		if l.calls[c.key] != nil && l.kind != sseSession {
			for _, earlier := range calls[:i] {
				delete(l.calls, earlier.key)
			}
			return errTaken
		}
		l.calls[c.key] = c
	}
	return nil
}

// find returns the call with a key, or nil.
func (l *link) find(key string) *call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls[key]
}

// settle strikes a call off, and reports whether it was still open. Whoever does so owes its stream the answer.
func (l *link) settle(c *call) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c == nil || l.calls[c.key] != c {
		return false
	}
	delete(l.calls, c.key)
	return true
}

// newest returns the latest of the calls that match, and how many do.
func (l *link) newest(matches func(*call) bool) (newest *call, count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.calls {
		if matches(c) {
			if count++; newest == nil || c.serial > newest.serial {
				newest = c
			}
		}
	}
	return newest, count
}

// answered settles and returns the call that an answer is for, or else nil.
func (l *link) answered(m mcp.Message) *call {
	c := l.find(mcp.IDKey(m.ID))
	if !l.settle(c) {
		return nil
	}
	return c
}

// send writes to the server. If that fails the server is ending, and its own account of why is given a moment to arrive.
func (l *link) send(frame []byte) {
	if err := l.server.Write(frame); err != nil {
		time.AfterFunc(2*time.Second, func() { l.fail(err) })
	}
}

// pump hands the server's frames to the streams that they belong on.
func (l *link) pump() {
	for {
		frame, err := l.server.Read()
		switch {
		case errors.Is(err, io.EOF):
			l.fail(mcp.ErrServerEnded)
			return
		case err != nil:
			l.fail(err)
			return
		case l.kind == sharedServer:
			l.routeShared(frame)
		default:
			l.routeSession(frame)
		}
	}
}

// fail ends a link for its server's sake, unless it was ended before.
func (l *link) fail(err error) {
	l.mu.Lock()
	ended := l.cause != nil
	l.mu.Unlock()
	if !ended {
		l.end(l.handler.options.Failed(err))
	}
}

// end answers what is open with an error, and stops the server in the background.
func (l *link) end(cause error) {
	h := l.handler
	h.mu.Lock()
	delete(h.links, l.id)
	l.expiry.Stop()
	h.mu.Unlock()

	l.mu.Lock()
	calls, ended := l.calls, l.cause != nil
	if !ended {
		l.calls, l.cause = nil, cause
	}
	l.mu.Unlock()
	if ended {
		return
	}
	for _, c := range calls {
		c.stream.answer(mcp.ErrorFrame(c.id, mcp.CodeUnavailable, cause.Error()), 1, mcp.CodeUnavailable)
	}
	l.unasked.close()
	go func() {
		defer h.vacate()
		_ = l.server.Close()
	}()
}
