package remote

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// defaultRetry is the wait before a stream is opened again, if the server names none.
	defaultRetry = 250 * time.Millisecond
	// maxFruitless is how often in a row a resumed stream may bring nothing before its request fails.
	maxFruitless = 3
)

// dispatch passes on an event that is a message.
func (t *transport) dispatch(s *session, owner *exchange, e event) {
	switch {
	case e.name != "" && e.name != "message":
	case e.tail != nil:
		t.oversized(s, owner, e)
	default:
		t.receive(s, owner, e.data)
	}
}

// pump passes on a stream's messages until it ends.
func (t *transport) pump(s *session, owner *exchange, body io.Reader, at *position) {
	stream := newEvents(body, mcp.MaxFrame, at)
	var timer *time.Timer
	for e, err := stream.next(); err == nil; e, err = stream.next() {
		t.dispatch(s, owner, e)
		if timer == nil && owner != nil && closed(owner.answered) {
			timer = time.AfterFunc(linger, owner.cancel)
		}
	}
	if timer != nil {
		timer.Stop()
	}
}

// follow reads a request's stream, and resumes it where the server allows that.
func (t *transport) follow(s *session, x *exchange, body io.Reader) json.RawMessage {
	at := position{retry: defaultRetry}
	t.pump(s, x, body, &at)
	for fruitless := 0; x.modern == "" && at.id != "" && !closed(x.answered) && fruitless < maxFruitless && sleep(x.ctx, at.retry); {
		before, start := at.id, time.Now()
		opened, problem, final := t.get(x.ctx, s, at.id, func(body io.Reader) { t.pump(s, x, body, &at) })
		if mcp.CodeOf(problem) == mcp.CodeNeedsLogin {
			return problem
		}
		if final {
			break
		}
		if fruitless++; at.id != before || opened && time.Since(start) > linger {
			fruitless = 0
		}
	}
	return x.unless(endedEarly)
}

// get opens a stream and hands it to read. Final says that the server refused, so that asking again is of no use.
func (t *transport) get(ctx context.Context, s *session, lastID string, read func(io.Reader)) (opened bool, problem json.RawMessage, final bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := t.request(ctx, http.MethodGet, s, nil)
	if lastID != "" {
		request.Header.Set("Last-Event-ID", lastID)
	}
	response, err := t.do(request)
	if err != nil {
		return false, t.unreachable(err), false
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 != 2:
		body := readSome(response, cancel)
		t.mu.Lock()
		// A server with no route for GET says 404 too, so only one that has served a stream is believed.
		if s.served && s.id != "" && sessionUnknown(response, body) {
			s.cancel()
		}
		t.mu.Unlock()
		passing := status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
		return false, t.refused(response, body, ""), !passing
	case !isStream(response):
		return false, notMCP(response), true
	}
	t.mu.Lock()
	s.served = true
	t.mu.Unlock()
	read(response.Body)
	return true, nil, false
}

// startListening opens the stream on which a legacy server speaks unasked, once for each session.
func (t *transport) startListening(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.sse && !s.listening && s.version != "" {
		s.listening = true
		go t.listen(s)
	}
}

// listen keeps that stream open. If it finds the session gone it opens another, or an idle client would hear no more.
func (t *transport) listen(s *session) {
	at := position{retry: defaultRetry}
	for wait := time.Duration(0); ; {
		before, start := at.id, time.Now()
		_, _, final := t.get(s.ctx, s, at.id, func(body io.Reader) { t.pump(s, nil, body, &at) })
		if final && s.ctx.Err() != nil {
			t.mu.Lock()
			current := t.session == s
			t.mu.Unlock()
			if current {
				t.connect(t.ctx) // If this fails, the next request tries again.
			}
			return
		}
		if final && at.id == "" {
			return // The server has no such stream, which is normal.
		}
		if final {
			at.id = "" // It may only be unable to resume.
		}
		if at.id != before || time.Since(start) > linger {
			wait = 0
		}
		if wait = max(at.retry, min(2*wait, 5*time.Second)); !sleep(s.ctx, wait) {
			return
		}
	}
}

// openStream opens the one stream of HTTP+SSE, and returns once it has named its endpoint. The session ends with the stream.
func (t *transport) openStream(s *session) json.RawMessage {
	ready := make(chan json.RawMessage, 1)
	go func() {
		defer s.cancel()
		_, problem, _ := t.get(s.ctx, s, "", func(body io.Reader) { t.readStream(s, body, ready) })
		if problem != nil {
			ready <- problem
		}
	}()
	return <-ready
}

// readStream reads that stream, and tells ready, once, whether it has an endpoint.
func (t *transport) readStream(s *session, body io.Reader, ready chan<- json.RawMessage) {
	stream := newEvents(body, mcp.MaxFrame, &position{})
	e, err := stream.next()
	for err == nil && e.name != "endpoint" {
		e, err = stream.next()
	}
	if err != nil {
		ready <- failure(mcp.CodeUnavailable, "the server's stream named no endpoint; it may speak streamable HTTP rather than SSE")
		return
	}
	endpoint, err := t.url.Parse(string(e.data))
	if err != nil || !SameOrigin(endpoint, t.url) {
		ready <- failure(mcp.CodeUnavailable, "the server named an endpoint on another origin, which is refused so that no header goes there")
		return
	}
	endpoint.User = t.url.User
	s.endpoint = endpoint
	ready <- nil
	for e, err = stream.next(); err == nil; e, err = stream.next() {
		t.mu.Lock()
		owner := s.replay
		t.mu.Unlock()
		t.dispatch(s, owner, e)
	}
	if s.ctx.Err() == nil {
		t.log("the server's stream ended; the next request opens another")
	}
}

// sleep waits, and reports whether the context outlived the wait.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
