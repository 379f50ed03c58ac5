package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// The headers of a session.
const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
)

// session is what one run of the server knows of the client. Its context ends when it is lost.
type session struct {
	ctx    context.Context
	cancel context.CancelFunc
	// endpoint is where HTTP+SSE takes its POSTs.
	endpoint *url.URL

	// The transport's lock guards the rest.

	id, version string
	// listening says that the standalone stream was asked for, and served that a GET has brought a stream.
	listening, served bool
	// replay is the repeated initialize, while it is under way.
	replay *exchange
}

// attempt is one try at a new session, shared by all who need it.
type attempt struct {
	done    chan struct{}
	session *session
	problem json.RawMessage
}

// newSession returns a session that the server does not know yet.
func (t *transport) newSession() *session {
	s := &session{}
	s.ctx, s.cancel = context.WithCancel(t.ctx)
	return s
}

// sessionFor returns the session that a frame goes in, or else an error object.
func (t *transport) sessionFor(x *exchange) (*session, json.RawMessage) {
	if x.modern != "" && !t.sse {
		return &session{ctx: t.ctx, cancel: func() {}}, nil
	}
	t.mu.Lock()
	if x.Method == methodInitialize && t.initialize != nil { // The client starts afresh.
		old := t.session
		t.initialize, t.initialized, t.session = nil, nil, nil
		go func() {
			ctx, cancel := context.WithTimeout(t.ctx, patience)
			defer cancel()
			t.end(ctx, old)
		}()
	}
	s := t.session
	if x.IsResponse() && t.attempt != nil {
		s = t.attempt.session // The server asked something during the replay.
	}
	if x.Method == methodInitialize && !t.sse {
		if s != nil {
			s.cancel()
		}
		s = t.newSession()
		t.session = s
	}
	t.mu.Unlock()
	switch {
	case s != nil && s.ctx.Err() == nil:
		return s, nil
	case s != nil && x.boundToSession():
		return nil, failure(mcp.CodeUnavailable, "its session has ended")
	}
	return t.connect(x.ctx)
}

// connect returns a live session, and opens one if there is none.
func (t *transport) connect(ctx context.Context) (*session, json.RawMessage) {
	t.mu.Lock()
	if s := t.session; s != nil && s.ctx.Err() == nil {
		t.mu.Unlock()
		return s, nil
	}
	a := t.attempt
	if a == nil {
		a = &attempt{done: make(chan struct{}), session: t.newSession()}
		t.attempt = a
		go t.try(a, t.session, t.initialize, t.initialized)
	}
	t.mu.Unlock()
	select {
	case <-a.done:
		if a.problem != nil {
			return nil, a.problem
		}
		return a.session, nil
	case <-ctx.Done():
		return nil, t.unreachable(ctx.Err())
	}
}

// try opens a session in place of an old one, and repeats as much of the handshake as the client had made.
func (t *transport) try(a *attempt, old *session, handshake ...[]byte) {
	s := a.session
	timer := time.AfterFunc(patience, s.cancel)
	if t.sse {
		a.problem = t.openStream(s)
	}
	for _, frame := range handshake {
		if frame != nil && a.problem == nil {
			a.problem = t.repeat(s, frame)
		}
	}
	timer.Stop()
	t.mu.Lock()
	t.attempt = nil
	if a.problem == nil && t.session == old {
		t.session = s
	}
	t.mu.Unlock()
	if a.problem != nil {
		s.cancel()
	} else if handshake[1] != nil {
		t.log("connected to the server again, and repeated the handshake")
		t.startListening(s)
	}
	close(a.done)
}

// repeat sends a frame of the handshake again, and keeps its answer from the client.
func (t *transport) repeat(s *session, frame []byte) json.RawMessage {
	x := t.newExchange(frame)
	x.replay = true
	defer context.AfterFunc(s.ctx, x.cancel)()
	if !x.asks {
		defer x.cancel()
		problem, _ := t.post(s, x)
		return problem
	}
	t.mu.Lock()
	s.replay = x
	t.mu.Unlock()
	go func() {
		problem, _ := t.post(s, x)
		t.fail(x, problem) // It does nothing to what is answered.
	}()
	<-x.answered
	t.mu.Lock()
	defer t.mu.Unlock()
	s.replay = nil
	return x.refusal
}

// end stops a session, and tells the server so that it can free it.
func (t *transport) end(ctx context.Context, s *session) {
	if s == nil {
		return
	}
	s.cancel()
	if request := t.request(ctx, http.MethodDelete, s, nil); request.Header.Get(headerSession) != "" {
		if response, err := t.do(request); err == nil {
			_ = response.Body.Close()
		}
	}
}

// sessionUnknown reports whether the server turned a request away because it does not know the session.
func sessionUnknown(response *http.Response, body []byte) bool {
	switch mcp.CodeOf(mcp.Field(body, "error")) {
	case mcp.CodeMethodNotFound, mcp.CodeInvalidParams, codeInternal, codeNoResource:
		return false // These are about the request, so it may have been run.
	}
	return response.StatusCode == http.StatusNotFound ||
		response.StatusCode == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))
}
