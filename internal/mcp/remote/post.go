package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// run takes a frame to the server when its turn comes, and sees that it is answered.
func (t *transport) run(x *exchange, after []<-chan struct{}) {
	defer x.pass()
	defer x.wrote()
	defer x.cancel()
	if target := x.cancels; target != nil {
		defer target.cancel()
		if target.modern != "" && !t.sse {
			return // Closing the stream is the cancellation.
		}
		after = append(after, target.written)
	}
	for _, turn := range after {
		select {
		case <-turn:
		case <-x.ctx.Done():
			return
		}
	}
	if !x.asks {
		defer time.AfterFunc(patience, x.cancel).Stop()
	}
	if problem := t.send(x); problem != nil {
		t.fail(x, problem)
	}
}

// send posts a frame, and once more if the server turned it away for its session. It returns an error object, or nil.
func (t *transport) send(x *exchange) json.RawMessage {
	if len(x.frame) > mcp.MaxFrame {
		return tooLarge("request")
	}
	for again := false; ; again = true {
		s, problem := t.sessionFor(x)
		if s == nil {
			return problem
		}
		problem, unknown := t.post(s, x)
		if unknown {
			s.cancel()
			if !again && !x.boundToSession() {
				continue
			}
		}
		if x.Method == methodInitialized {
			t.mu.Lock()
			t.initialized = x.frame
			t.mu.Unlock()
			t.startListening(s)
		}
		return problem
	}
}

// boundToSession reports whether the frame names an id that would mean something else in a new session.
func (x *exchange) boundToSession() bool { return x.IsResponse() || x.Method == methodCancelled }

// post sends a frame once, and waits for what it is owed. Unknown says that the server does not know the session, and so ran nothing.
func (t *transport) post(s *session, x *exchange) (problem json.RawMessage, unknown bool) {
	t.mu.Lock()
	x.session = s
	t.mu.Unlock()
	ctx := httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { x.wrote() }})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if t.sse {
		// Without its stream a POST is of no use, but it gets a moment to say that nothing was run.
		defer context.AfterFunc(s.ctx, func() { time.AfterFunc(linger, cancel) })()
	}
	request := t.request(ctx, http.MethodPost, s, x.frame)
	if x.modern != "" && !t.sse {
		t.tools.Set(request.Header, x.modern, x.Message)
	} else if x.Method == methodInitialize && !t.sse && modernRevision(x.Params) != "" {
		t.tools.Set(request.Header, modernRevision(x.Params), x.Message) // The server is to refuse the method, not the headers.
	}
	response, err := t.do(request)
	if err != nil {
		return t.unreachable(err), false
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		body := readSome(response, cancel)
		return t.refused(response, body, x.Method), (t.sse || request.Header.Get(headerSession) != "") && sessionUnknown(response, body)
	}
	if !x.asks || t.sse {
		if !isStream(response) {
			readSome(response, cancel)
		}
		if !x.asks {
			return nil, false
		}
		select {
		case <-x.answered:
		case <-x.ctx.Done():
		case <-s.ctx.Done():
		}
		return x.unless(endedEarly), false
	}
	if x.Method == methodInitialize {
		t.mu.Lock()
		s.id = response.Header.Get(headerSession)
		t.mu.Unlock()
	}
	if isStream(response) {
		return t.follow(s, x, response.Body), false
	}
	return t.readAnswer(s, x, response), false
}

// unless returns an error object, unless nothing is owed any more.
func (x *exchange) unless(problem func() json.RawMessage) json.RawMessage {
	if closed(x.answered) {
		return nil
	}
	return problem()
}

// readAnswer reads a body that is one frame.
func (t *transport) readAnswer(s *session, x *exchange, response *http.Response) json.RawMessage {
	if response.ContentLength > mcp.MaxFrame {
		return tooLarge("answer")
	}
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(response.Body, mcp.MaxFrame+1)); err != nil {
		return endedEarly()
	}
	if body.Len() > mcp.MaxFrame {
		return tooLarge("answer")
	}
	t.receive(s, x, body.Bytes())
	return x.unless(func() json.RawMessage { return notMCP(response) })
}

// request returns a request with the user's headers and the session's.
func (t *transport) request(ctx context.Context, method string, s *session, body []byte) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, method, "", bytes.NewReader(body)) // Only a URL could be at fault.
	request.URL, request.Header, request.Host = t.url, t.headers.Clone(), t.headers.Get("Host")
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		if t.sse {
			request.URL = s.endpoint
		}
	} else {
		request.Header.Set("Accept", "text/event-stream")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.id != "" {
		request.Header.Set(headerSession, s.id)
	}
	if s.version != "" {
		request.Header.Set(headerVersion, s.version)
	}
	return request
}

// hasType reports whether a body is of a media type.
func hasType(response *http.Response, media string) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), media)
}

// isStream reports whether a body is a stream of events.
func isStream(response *http.Response) bool { return hasType(response, "text/event-stream") }

// readSome reads a body that only explains its status, and calls abort if that takes long.
func readSome(response *http.Response, abort func()) []byte {
	defer time.AfterFunc(2*linger, abort).Stop()
	limited := io.LimitReader(response.Body, 1<<20)
	if isStream(response) {
		e, _ := newEvents(limited, mcp.MaxFrame, &position{}).next()
		return e.data
	}
	body, _ := io.ReadAll(limited) // The status says enough without it.
	return body
}
