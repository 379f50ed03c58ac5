package listen

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	keyRevision     = mcp.MetaPrefix + "protocolVersion"
	keyLogLevel     = mcp.MetaPrefix + "logLevel"
	keySubscription = mcp.MetaPrefix + "subscriptionId"
)

// meta is what the listener needs of a request's _meta.
type meta struct {
	revision string
	token    json.RawMessage
	logs     bool
}

func metaOf(m mcp.Message) (found meta) {
	mcp.Members(mcp.Field(m.Params, "_meta"), func(key string, value json.RawMessage) {
		switch key {
		case keyRevision:
			found.revision = mcp.Text(value)
		case keyLogLevel:
			found.logs = true
		case "progressToken":
			if found.token = value; string(value) == "null" {
				found.token = nil
			}
		}
	})
	return found
}

// share passes a modern message to the shared server.
func (h *Handler) share(w http.ResponseWriter, r *http.Request, p posted, meta meta) {
	m := p.messages[0]
	if mcp.TextAt(p.frame, "jsonrpc") != "2.0" {
		// Some servers exit on this, and other clients would lose their requests.
		refuse(w, http.StatusBadRequest, p.id(), mcp.CodeInvalidRequest, `the message lacks "jsonrpc": "2.0"`)
		return
	}
	if m.Method == methodCancelled {
		// Nothing says whose request its id means. A client of this generation cancels by hanging up.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if m.IsRequest() {
		if meta.revision == "" {
			refuse(w, http.StatusBadRequest, m.ID, mcp.CodeInvalidParams, "the request's _meta lacks "+keyRevision)
			return
		}
		if name := h.tools.Mismatch(r.Header, meta.revision, m); name != "" {
			refuse(w, http.StatusBadRequest, m.ID, mcp.CodeHeaderMismatch, "the header "+name+" is missing, or does not match the body")
			return
		}
	}
	l, err := h.acquireShared()
	if err != nil {
		turnAway(w, p.id(), err)
		return
	}
	if !m.IsRequest() {
		l.send(p.frame)
		h.release(l)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	code := l.ask(w, r, p.frame, &call{id: bytes.Clone(m.ID), token: bytes.Clone(meta.token), method: m.Method, asker: asker{r.RemoteAddr, meta.logs}})
	if h.release(l); m.Method == methodDiscover && code == mcp.CodeMethodNotFound && !l.spoke.Load() {
		h.expire(l, 0) // The server is a legacy one, and the client is about to start its own.
	}
}

func (h *Handler) acquireShared() (l *link, err error) {
	h.sharing.Lock()
	defer h.sharing.Unlock()
	if l = h.acquire(h.shared, sharedServer); l == nil {
		if l, err = h.open(sharedServer); err == nil {
			h.shared = l.id
		}
	}
	return l, err
}

// ask sends a request under an id of its own, and writes what comes back. It returns the code of an error that came alone, or 0.
func (l *link) ask(w http.ResponseWriter, r *http.Request, frame []byte, c *call) (code int) {
	c.stream = newStream()
	c.stream.owed = 1
	if err := l.admit(c); err != nil {
		turnAway(w, c.id, err)
		return 0
	}
	l.send(c.outward(frame))
	out := &response{ResponseWriter: w, patient: c.method == methodDiscover, status: func(answered int) int {
		code = answered
		return modernStatus(c.method, code)
	}}
	if out.copy(r, c.stream); l.settleShared(c, true) {
		l.cancel(c)
	}
	return code
}

func (l *link) cancel(c *call) {
	l.send([]byte(`{"jsonrpc":"2.0","method":"` + methodCancelled + `","params":{"requestId":` + c.key + `}}`))
}

// modernStatus returns the HTTP status that goes with the code of an error.
func modernStatus(method string, code int) int {
	switch code {
	case 0:
		return http.StatusOK
	case mcp.CodeMethodNotFound:
		return http.StatusNotFound
	case mcp.CodeInvalidParams, mcp.CodeHeaderMismatch, codeNoCapability, mcp.CodeBadVersion:
		return http.StatusBadRequest
	}
	if method == methodDiscover {
		return http.StatusBadRequest // On stdio any error tells a client to try initialize, but on HTTP only a 4xx does.
	}
	return http.StatusOK
}

// outward returns a request as the shared server gets it. One number serves as its id and its progress token.
func (c *call) outward(frame []byte) []byte {
	if frame = mcp.Replace(frame, []byte(c.key), "id"); c.token != nil {
		frame = mcp.Replace(frame, []byte(c.key), "params", "_meta", "progressToken")
	}
	return frame
}

// routeShared gives a frame of the shared server's to the client that it is for, and to no other. It waits for none.
func (l *link) routeShared(frame []byte) {
	parts, _ := mcp.Parts(frame)
	for _, part := range parts {
		switch m, _ := mcp.Peek(part); {
		case m.IsResponse():
			l.answerShared(part, m)
		case m.IsRequest():
			l.decline(m.ID)
		case m.Method != "":
			l.notifyShared(part, m)
		}
	}
}

// decline answers a request of the shared server's, which this generation does not have: a client's answer would find no way back.
// A server that asks and does not read gets no more than maxCalls of them.
func (l *link) decline(id json.RawMessage) {
	if l.declining.Add(1) > maxCalls {
		l.declining.Add(-1)
		return
	}
	frame := mcp.ErrorFrame(id, mcp.CodeMethodNotFound, "a client of "+firstModern+" or later takes no requests")
	go func() {
		defer l.declining.Add(-1)
		l.send(frame)
	}()
}

func (l *link) answerShared(frame []byte, m mcp.Message) {
	c := l.find(mcp.IDKey(m.ID))
	if !l.settleShared(c, false) {
		return
	}
	code := codeOf(m)
	if code == 0 {
		l.spoke.Store(true)
	}
	frame = mcp.Replace(frame, c.id, "id")
	switch c.method {
	case methodListen:
		frame = mcp.Replace(frame, c.id, "result", "_meta", keySubscription)
	case "tools/list":
		for _, tool := range mcp.ItemsAt(m.Result, "tools") {
			l.handler.tools.Remember(tool)
		}
	}
	c.stream.answer(frame, 1, code)
}

func (l *link) notifyShared(frame []byte, m mcp.Message) {
	var c *call
	subscription := mcp.Field(m.Params, "_meta", keySubscription)
	switch key, cancels := m.Cancels(); {
	case cancels: // The server ends a subscription.
		if c = l.find(key); c != nil && c.method == methodListen && l.settle(c) {
			frame = mcp.Replace(frame, c.id, "params", "_meta", keySubscription)
			c.stream.offer(mcp.Replace(frame, c.id, "params", "requestId"))
			c.stream.close()
		}
		return
	case subscription != nil:
		if c = l.find(mcp.IDKey(subscription)); c == nil {
			return
		}
		frame = mcp.Replace(frame, c.id, "params", "_meta", keySubscription)
	case m.Method == methodProgress:
		if c = l.find(mcp.IDKey(mcp.Field(m.Params, "progressToken"))); c == nil || c.token == nil {
			return
		}
		frame = mcp.Replace(frame, c.token, "params", "progressToken")
	default:
		if c = l.onlyOneFor(m.Method); c == nil {
			return
		}
	}
	if !c.stream.offer(frame) && l.settleShared(c, true) {
		c.stream.answer(mcp.ErrorFrame(c.id, mcp.CodeUnavailable, "the client fell too far behind the server"), 1, mcp.CodeUnavailable)
		go l.cancel(c)
	}
}
