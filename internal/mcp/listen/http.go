package listen

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/mirror"
)

// The paths that clients are given.
const (
	PathStreamable = "/mcp"
	PathSSE        = "/sse"
)

const (
	pathMessage   = "/message"
	headerSession = "Mcp-Session-Id"
	firstModern   = "2026-07-28"

	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodListen     = "subscriptions/listen"
	methodProgress   = "notifications/progress"
	methodCancelled  = "notifications/cancelled"

	codeNoCapability = -32021
)

// posted is the body of a POST.
type posted struct {
	frame    []byte
	messages []mcp.Message
	isBatch  bool
}

// id returns the id that a refusal of the whole body goes under.
func (p posted) id() json.RawMessage {
	if len(p.messages) == 0 || p.isBatch || !p.messages[0].IsRequest() {
		return nil
	}
	return p.messages[0].ID
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, session := strings.TrimSuffix(r.URL.Path, "/"), r.Header.Get(headerSession)
	switch {
	case path == PathStreamable && r.Method == http.MethodPost:
		if !accepts(w, r, "application/json", "text/event-stream") {
			return
		}
		if p, ok := read(w, r); ok && session != "" {
			h.inSession(w, r, p)
		} else if ok {
			h.withoutSession(w, r, p)
		}
	case path == PathStreamable && session != "" && (r.Method == http.MethodGet || r.Method == http.MethodDelete):
		h.inSession(w, r, posted{})
	case path == PathSSE && r.Method == http.MethodGet:
		if accepts(w, r, "text/event-stream") {
			h.openSSE(w, r)
		}
	case path == pathMessage && r.Method == http.MethodPost:
		if p, ok := read(w, r); ok {
			h.postSSE(w, r, p)
		}
	case path == PathSSE:
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "this is HTTP+SSE, which opens with GET; streamable HTTP is at "+PathStreamable, http.StatusMethodNotAllowed)
	case path == PathStreamable || path == pathMessage:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send messages with POST; HTTP+SSE opens at "+PathSSE, http.StatusMethodNotAllowed)
	default:
		http.Error(w, "streamable HTTP is at "+PathStreamable+", and HTTP+SSE at "+PathSSE, http.StatusNotFound)
	}
}

// withoutSession takes a message that opens a legacy session, or is modern.
func (h *Handler) withoutSession(w http.ResponseWriter, r *http.Request, p posted) {
	m := p.messages[0]
	switch meta := metaOf(m); {
	case p.isBatch || m.IsResponse():
	case m.Method == methodInitialize && m.IsRequest() && meta.revision == "":
		h.initialize(w, r, p)
		return
	case meta.revision != "" || r.Header.Get(mirror.Version) >= firstModern:
		h.share(w, r, p, meta)
		return
	}
	refuse(w, http.StatusBadRequest, p.id(), mcp.CodeInvalidRequest, "the message has no "+headerSession+", and is neither initialize nor a request of "+firstModern+" or later")
}

// accepts reports whether the client takes every one of some media types, and refuses it if not.
func accepts(w http.ResponseWriter, r *http.Request, types ...string) bool {
	accept := strings.ToLower(strings.Join(r.Header["Accept"], ","))
	for _, media := range types {
		family, _, _ := strings.Cut(media, "/")
		if accept != "" && !strings.Contains(accept, media) && !strings.Contains(accept, "*/*") && !strings.Contains(accept, family+"/*") {
			refuse(w, http.StatusNotAcceptable, nil, mcp.CodeInvalidRequest, "the Accept header has to list "+strings.Join(types, " and "))
			return false
		}
	}
	return true
}

// read returns the body of a POST, or refuses it.
func read(w http.ResponseWriter, r *http.Request) (p posted, ok bool) {
	if media, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); !strings.EqualFold(strings.TrimSpace(media), "application/json") {
		refuse(w, http.StatusUnsupportedMediaType, nil, mcp.CodeInvalidRequest, "the Content-Type has to be application/json")
		return p, false
	}
	var err error
	// Room is made for what arrives, rather than for what is announced.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	if r.ContentLength <= mcp.MaxFrame {
		_, err = body.ReadFrom(http.MaxBytesReader(w, r.Body, mcp.MaxFrame))
		mcp.ReleaseAfter(body.Len())
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || r.ContentLength > mcp.MaxFrame {
		refuse(w, http.StatusRequestEntityTooLarge, nil, mcp.CodeTooLarge, fmt.Sprintf("the message is larger than mcpform's limit of %d MB", mcp.MaxFrame>>20))
		return p, false
	}
	if p, ok = parse(body.Bytes()); ok && err == nil {
		return p, true
	}
	code := mcp.CodeParse
	if json.Valid(p.frame) {
		code = mcp.CodeInvalidRequest
	}
	refuse(w, http.StatusBadRequest, nil, code, "the body is not a JSON-RPC message")
	return p, false
}

// parse reads the envelopes of a message or a batch, and reports whether it was one.
func parse(body []byte) (p posted, ok bool) {
	p.frame = bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), "\r\n")
	var parts [][]byte
	parts, p.isBatch = mcp.Parts(p.frame)
	for _, part := range parts {
		m, ok := mcp.Peek(part)
		if !ok || m.Method == "" && !m.IsResponse() {
			return p, false
		}
		p.messages = append(p.messages, m)
	}
	return p, len(parts) > 0
}

func refuse(w http.ResponseWriter, status int, id json.RawMessage, code int, message string) {
	(&response{ResponseWriter: w}).json(status, mcp.ErrorFrame(id, code, message))
}

// turnAway answers a message that cannot be handed to a server.
func turnAway(w http.ResponseWriter, id json.RawMessage, err error) {
	status, code := http.StatusBadGateway, mcp.CodeUnavailable
	switch {
	case errors.Is(err, errTaken):
		status, code = http.StatusBadRequest, mcp.CodeInvalidRequest
	case errors.Is(err, errBusy), errors.Is(err, errStopping):
		status = http.StatusServiceUnavailable
		w.Header().Set("Retry-After", "5")
	}
	refuse(w, status, id, code, err.Error())
}

// codeOf returns the code of an answer's error, -1 for an error without one, and 0 for a result.
func codeOf(m mcp.Message) int {
	if m.Failure() == nil {
		return 0
	}
	return cmp.Or(mcp.CodeOf(m.Error), -1)
}
