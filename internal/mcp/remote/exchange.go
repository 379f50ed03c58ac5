package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// The methods that the transport has to recognise.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodDiscover    = "server/discover"
)

// linger is how long a stream may stay open after its answer. Reading it to its end keeps the connection.
const linger = time.Second

// exchange is one frame of the client's, from Write to its answer.
type exchange struct {
	mcp.Message
	frame []byte
	// asks says that the frame is a request, or a batch that holds one.
	asks bool
	// modern is the revision, if the frame is of the generation without a handshake.
	modern string
	// cancels is the request that this notification withdraws.
	cancels *exchange
	// replay says that the client has had its answer before, so this one stays here.
	replay bool

	ctx    context.Context
	cancel context.CancelFunc
	// written closes when the frame has left, answered when nothing is owed, and through when later frames may go.
	written, answered, through chan struct{}
	wrote, pass                func()

	// The transport's lock guards the rest.

	// open holds the ids that are still owed an answer, by their key.
	open    map[string]json.RawMessage
	session *session
	// refusal is the error that a replay was answered with.
	refusal json.RawMessage
}

// newExchange reads what the transport needs from a frame.
func (t *transport) newExchange(frame []byte) *exchange {
	x := &exchange{
		frame: frame, open: map[string]json.RawMessage{},
		written: make(chan struct{}), answered: make(chan struct{}), through: make(chan struct{}),
	}
	x.wrote = sync.OnceFunc(func() { close(x.written) })
	x.pass = sync.OnceFunc(func() { close(x.through) })
	x.ctx, x.cancel = context.WithCancel(t.ctx)
	x.Message, _ = mcp.Peek(frame)
	if x.IsRequest() {
		x.open[mcp.IDKey(x.ID)] = x.ID
		if x.Method != methodInitialize {
			x.modern = modernRevision(x.Params)
		}
	}
	for _, part := range mcp.ItemsAt(frame) {
		if m, _ := mcp.Peek(part); m.IsRequest() {
			x.open[mcp.IDKey(m.ID)] = m.ID
		}
	}
	x.asks = len(x.open) > 0
	return x
}

// closed reports whether a channel is closed.
func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// settle strikes off an id that was owed an answer. The caller holds the lock.
func (t *transport) settle(x *exchange, key string) {
	delete(x.open, key)
	if t.pending[key] == x {
		delete(t.pending, key)
	}
	if len(x.open) == 0 {
		close(x.answered)
	}
}

// withdraw forgets a request that the client has cancelled, and returns it. The caller holds the lock.
func (t *transport) withdraw(id json.RawMessage) *exchange {
	x := t.pending[mcp.IDKey(id)]
	if x == nil || x.Method == "" || x.Method == methodInitialize {
		return nil // The rest of a batch is still wanted, and a handshake cannot be cancelled.
	}
	t.settle(x, mcp.IDKey(id))
	return x
}

// fail answers whatever is still owed with an error object.
func (t *transport) fail(x *exchange, problem json.RawMessage) {
	var answers [][]byte
	t.mu.Lock()
	for key, id := range x.open {
		x.refusal = problem
		t.settle(x, key)
		answers = append(answers, bytes.Join([][]byte{[]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"error":`), problem, []byte("}")}, nil))
	}
	t.mu.Unlock()
	x.cancel()
	switch {
	case t.ctx.Err() != nil || x.replay:
	case !x.asks:
		t.log("a message did not reach the server: %s", mcp.TextAt(problem, "message"))
	case x.Method == "" && len(answers) > 0:
		t.emit(mcp.Array(answers))
	case len(answers) > 0:
		t.emit(answers[0])
	}
}

// blame fails the request that a stream belongs to. On the one stream of HTTP+SSE nothing
// says which is meant, so it fails them all rather than leave one waiting for ever.
func (t *transport) blame(s *session, owner *exchange, problem json.RawMessage) {
	var suspects []*exchange
	if owner != nil {
		suspects = append(suspects, owner)
	} else if t.sse {
		t.mu.Lock()
		for _, x := range t.pending {
			if x.session == s {
				suspects = append(suspects, x)
			}
		}
		t.mu.Unlock()
	}
	for _, x := range suspects {
		t.fail(x, problem)
	}
	if suspects == nil {
		t.log("an error belongs to no request: %s", mcp.TextAt(problem, "message"))
	}
}

// receive passes on a frame of the server's. The owner is the request whose stream brought it, if any.
func (t *transport) receive(s *session, owner *exchange, frame []byte) {
	frame = bytes.TrimSpace(frame)
	if m, ok := mcp.Peek(frame); ok {
		if frame = t.admit(s, owner, m, frame); frame != nil {
			t.emit(oneLine(frame))
		}
		return
	}
	parts := mcp.ItemsAt(frame)
	if len(parts) == 0 && len(frame) > 0 {
		t.log("dropped %d bytes from the server that are not JSON-RPC", len(frame))
	}
	var kept [][]byte
	for _, part := range parts {
		if m, ok := mcp.Peek(part); ok && t.admit(s, owner, m, part) != nil {
			kept = append(kept, part)
		}
	}
	if len(kept) == 0 {
		return
	}
	if len(kept) < len(parts) {
		frame = mcp.Array(kept)
	}
	t.emit(oneLine(frame))
}

// admit returns what the client gets of a message: nothing, if it answers what is not owed.
func (t *transport) admit(s *session, owner *exchange, m mcp.Message, frame []byte) []byte {
	if m.Method != "" {
		return frame
	}
	if !m.IsResponse() {
		return nil
	}
	if m.ID == nil || string(m.ID) == "null" {
		if problem := t.serverError(m.Error); problem != nil {
			t.blame(s, owner, problem)
		}
		return nil
	}
	key := mcp.IDKey(m.ID)
	t.mu.Lock()
	x := owner
	if x == nil || x.open[key] == nil {
		x = t.pending[key]
	}
	if x == nil {
		t.mu.Unlock()
		return nil
	}
	if m.Result == nil {
		x.refusal = m.Error
	} else if x.Method == methodInitialize {
		s.version = mcp.TextAt(m.Result, "protocolVersion")
		if !x.replay {
			t.initialize, t.initialized, t.session = x.frame, nil, s
		}
	}
	t.settle(x, key)
	t.mu.Unlock()
	if closed(x.answered) {
		x.pass()
	}
	switch {
	case x.replay:
		return nil
	case x.modern != "" && x.Method == "tools/list" && !t.sse:
		return t.rememberTools(frame, m.Result)
	}
	return frame
}

// oneLine blanks the line ends of valid JSON, where they can only be white space.
func oneLine(frame []byte) []byte {
	if bytes.IndexByte(frame, '\n') >= 0 || bytes.IndexByte(frame, '\r') >= 0 {
		for i, c := range frame {
			if c == '\n' || c == '\r' {
				frame[i] = ' '
			}
		}
	}
	return frame
}

// oversized deals with an event past the limit, of which only the two ends were kept.
func (t *transport) oversized(s *session, owner *exchange, e event) {
	m, _ := mcp.Peek(e.data)
	if i := bytes.LastIndex(e.tail, []byte(`"id"`)); m.ID == nil && i >= 0 {
		// Some servers write the id last. Only one of the outermost object leaves valid JSON here.
		if end, ok := mcp.Peek(append([]byte("{"), e.tail[i:]...)); ok {
			m.ID = end.ID
		}
	}
	switch {
	case m.Method != "":
		t.log("dropped a message from the server that is larger than %d MB", mcp.MaxFrame>>20)
		if m.ID != nil { // The server is waiting for an answer.
			_ = t.Write(mcp.ErrorFrame(bytes.Clone(m.ID), mcp.CodeTooLarge, "the request is too large"))
		}
	case owner == nil && m.ID != nil:
		t.mu.Lock()
		x := t.pending[mcp.IDKey(m.ID)]
		t.mu.Unlock()
		if x != nil {
			t.fail(x, tooLarge("answer"))
		}
	default:
		t.blame(s, owner, tooLarge("answer"))
	}
}
