package listen

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/mirror"
)

// initialize opens a legacy session. It lasts only if the server agrees, and the client gets to know its id.
func (h *Handler) initialize(w http.ResponseWriter, r *http.Request, p posted) {
	l, err := h.open(httpSession)
	if err != nil {
		turnAway(w, p.id(), err)
		return
	}
	defer h.release(l)
	w.Header().Set(headerSession, l.id)
	l.post(w, r, p, func(code int) int {
		if code != 0 {
			w.Header().Del(headerSession)
		}
		if code == mcp.CodeBadVersion {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	if _, agreed := l.agreed(); !agreed {
		l.end(errLeft)
	}
}

// agreed returns the session's revision, and whether its handshake has succeeded.
func (l *link) agreed() (version string, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.version, l.initialized
}

// inSession takes a POST, GET or DELETE that names a session.
func (h *Handler) inSession(w http.ResponseWriter, r *http.Request, p posted) {
	l := h.acquire(r.Header.Get(headerSession), httpSession)
	if l == nil {
		refuse(w, http.StatusNotFound, p.id(), mcp.CodeUnavailable, "the session has ended; initialize again")
		return
	}
	defer h.release(l)
	agreed, _ := l.agreed()
	switch {
	case !slices.Contains([]string{"", agreed, "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}, r.Header.Get(mirror.Version)):
		refuse(w, http.StatusBadRequest, p.id(), mcp.CodeInvalidRequest, "the header "+mirror.Version+" names a revision that this session does not speak")
	case r.Method == http.MethodPost:
		l.post(w, r, p, func(int) int { return http.StatusOK })
	case r.Method == http.MethodDelete:
		l.end(errLeft)
		w.WriteHeader(http.StatusNoContent)
	case accepts(w, r, "text/event-stream"):
		l.follow(w, r, ":\n\n")
	}
}

// openSSE serves the one stream of HTTP+SSE. The session ends with it.
func (h *Handler) openSSE(w http.ResponseWriter, r *http.Request) {
	l, err := h.open(sseSession)
	if err != nil {
		turnAway(w, nil, err)
		return
	}
	defer l.end(errLeft)
	l.follow(w, r, "event: endpoint\ndata: "+pathMessage+"?sessionId="+l.id+"\n\n")
}

func (h *Handler) postSSE(w http.ResponseWriter, r *http.Request, p posted) {
	l := h.acquire(r.URL.Query().Get("sessionId"), sseSession)
	if l == nil {
		refuse(w, http.StatusNotFound, p.id(), mcp.CodeUnavailable, "the session has ended; open "+PathSSE+" again")
		return
	}
	defer h.release(l)
	if _, ok := l.forward(w, p, l.unasked); ok {
		w.WriteHeader(http.StatusAccepted)
	}
}

// follow writes what the server says unasked, after some opening text.
func (l *link) follow(w http.ResponseWriter, r *http.Request, opening string) {
	l.unasked.attach(1) // A client that has seen the opening counts on the stream.
	defer l.unasked.attach(-1)
	out := &response{ResponseWriter: w}
	out.begin(opening)
	out.copy(r, l.unasked)
}

// post passes a frame on, and writes what comes back for it. In this generation, a client that hangs up cancels nothing.
func (l *link) post(w http.ResponseWriter, r *http.Request, p posted, status func(code int) int) {
	s := newStream()
	calls, ok := l.forward(w, p, s)
	if len(calls) > 0 {
		(&response{ResponseWriter: w, status: status}).copy(r, s)
	} else if ok {
		w.WriteHeader(http.StatusAccepted)
	}
	for _, c := range calls {
		l.settle(c)
	}
}

// forward sends a frame whose answers are to go on a stream, or refuses it.
func (l *link) forward(w http.ResponseWriter, p posted, s *stream) (calls []*call, ok bool) {
	for _, m := range p.messages {
		if m.IsRequest() {
			c := &call{id: bytes.Clone(m.ID), method: m.Method, stream: s}
			if bytes.Contains(m.Params, []byte("progressToken")) {
				c.token = bytes.Clone(metaOf(m).token)
			}
			calls = append(calls, c)
		}
	}
	if s != l.unasked {
		s.owed = len(calls)
	}
	if err := l.admit(calls...); err != nil {
		w.Header().Del(headerSession)
		turnAway(w, p.id(), err)
		return nil, false
	}
	l.send(p.frame)
	for _, m := range p.messages {
		// No answer comes for a cancelled request, so its response would stay open.
		if key, cancels := m.Cancels(); cancels {
			if c := l.find(key); l.settle(c) {
				c.stream.answer(nil, 1, 0)
			}
		}
	}
	return calls, true
}

// routeSession puts a frame of a session's server on a stream. It waits for a slow client, which holds up only its own server.
func (l *link) routeSession(frame []byte) {
	parts, isBatch := mcp.Elements(frame)
	switch {
	case l.kind == sseSession:
		for _, m := range mcp.Messages(frame) {
			if m.IsResponse() {
				l.answered(m)
			}
		}
		l.unasked.push(frame)
	case !isBatch:
		l.routeMessage(frame)
	case !l.routeBatch(frame):
		for _, part := range parts {
			l.routeMessage(part)
		}
	}
}

// routeBatch passes a batch on whole if it answers one POST, and reports whether it did.
func (l *link) routeBatch(frame []byte) bool {
	var calls []*call
	for _, m := range mcp.Messages(frame) {
		c := l.find(mcp.IDKey(m.ID))
		if calls = append(calls, c); !m.IsResponse() || c == nil || c.stream != calls[0].stream {
			return false
		}
	}
	if calls = slices.DeleteFunc(calls, func(c *call) bool { return !l.settle(c) }); len(calls) > 0 {
		calls[0].stream.answer(frame, len(calls), 0)
	}
	return true
}

func (l *link) routeMessage(frame []byte) {
	m, _ := mcp.Peek(frame)
	if !m.IsResponse() || m.ID == nil || string(m.ID) == "null" && l.find("null") == nil {
		l.streamFor(m).push(frame)
		return
	}
	c := l.answered(m)
	if c == nil {
		return
	}
	code := codeOf(m)
	if c.method == methodInitialize && code == 0 {
		l.mu.Lock()
		l.version, l.initialized = mcp.TextAt(m.Result, "protocolVersion"), true
		l.mu.Unlock()
	}
	c.stream.answer(frame, 1, code)
}

// streamFor chooses the stream of a message that answers no request. Only progress says which request it is about.
// News of a change is about none, and anything else most likely about the latest.
func (l *link) streamFor(m mcp.Message) *stream {
	matches := func(*call) bool { return true }
	if m.Method == methodProgress {
		token := mcp.IDKey(mcp.Field(m.Params, "progressToken"))
		matches = func(c *call) bool { return c.token != nil && mcp.IDKey(c.token) == token }
	} else if isNews(m.Method) && l.unasked.isRead() {
		return l.unasked
	}
	if c, _ := l.newest(matches); c != nil {
		return c.stream
	}
	return l.unasked
}

func isNews(method string) bool {
	return strings.HasSuffix(method, "/list_changed") || method == "notifications/resources/updated"
}
