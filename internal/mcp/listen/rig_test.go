package listen

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	hello    = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`
	revision = `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`
)

// puppet is a server that a test speaks for.
type puppet struct {
	heard, said chan []byte
	closed      chan struct{}
	close       func()
}

func newPuppet() *puppet {
	p := &puppet{heard: make(chan []byte, 16), said: make(chan []byte), closed: make(chan struct{})}
	p.close = sync.OnceFunc(func() { close(p.closed) })
	return p
}

func (p *puppet) Read() ([]byte, error) {
	select {
	case frame := <-p.said:
		return frame, nil
	case <-p.closed:
		return nil, io.EOF
	}
}

func (p *puppet) Write(frame []byte) error { p.heard <- frame; return nil }

func (p *puppet) Close() error { p.close(); return nil }

func (p *puppet) say(frames ...string) {
	for _, frame := range frames {
		p.said <- []byte(frame)
	}
}

// rig is a listener whose servers are puppets.
type rig struct {
	*testing.T
	*Handler
	url     string
	started chan *puppet
}

func newRig(t *testing.T, options Options) *rig {
	r := &rig{T: t, started: make(chan *puppet, 16)}
	options.Dial = func(bool) (mcp.Transport, error) {
		p := newPuppet()
		r.started <- p
		return p, nil
	}
	r.Handler = New(options)
	server := httptest.NewServer(r.Handler)
	t.Cleanup(func() { r.Close(); server.CloseClientConnections(); server.Close() })
	r.url = server.URL
	return r
}

func receive[T any](r *rig, from <-chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		r.Fatal("gave up waiting")
	}
	return value
}

func (r *rig) hears(p *puppet, want string) {
	r.Helper()
	if got := string(receive(r, p.heard)); got != want {
		r.Fatalf("the server heard\n%.300s, want\n%.300s", got, want)
	}
}

// pending is a request under way.
type pending struct {
	*rig
	hangUp   func()
	arrived  chan struct{}
	response *http.Response
	body     *bufio.Reader
}

func (r *rig) do(method, path, body string, headers ...string) *pending {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	request, _ := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	p := &pending{rig: r, hangUp: cancel, arrived: make(chan struct{})}
	go func() {
		defer close(p.arrived)
		if response, err := http.DefaultClient.Do(request); err == nil { //nolint:bodyclose // It ends with the test's context.
			p.response, p.body = response, bufio.NewReader(response.Body)
		}
	}()
	return p
}

func (r *rig) post(session, body string) *pending {
	return r.do(http.MethodPost, PathStreamable, body, headerSession, session)
}

func (r *rig) modern(body string, headers ...string) *pending {
	m, _ := mcp.Peek([]byte(body))
	return r.do(http.MethodPost, PathStreamable, body, append([]string{"Mcp-Protocol-Version", firstModern, "Mcp-Method", m.Method}, headers...)...)
}

// session shakes hands.
func (r *rig) session() (id string, server *puppet) {
	r.Helper()
	p := r.post("", hello)
	server = receive(r, r.started)
	r.hears(server, hello)
	server.say(`{"id":0,"result":{"protocolVersion":"2025-11-25"}}`)
	return p.status(200).response.Header.Get(headerSession), server
}

func (p *pending) status(want int) *pending {
	p.Helper()
	if receive(p.rig, p.arrived); p.response == nil || p.response.StatusCode != want {
		p.Fatalf("got %+v, want status %d", p.response, want)
	}
	return p
}

// rest returns what is left of the body.
func (p *pending) rest() string {
	data, _ := io.ReadAll(p.body)
	return string(data)
}

func (p *pending) isJSON(want string) {
	p.Helper()
	if got := p.status(200).rest(); got != want || p.response.Header.Get("Content-Type") != "application/json" {
		p.Fatalf("got\n%s, want as JSON\n%s", got, want)
	}
}

func (p *pending) fails(status int, phrase string) {
	p.Helper()
	if got := p.status(status).rest(); !strings.Contains(got, phrase) {
		p.Fatalf("no %s in %.300s", phrase, got)
	}
}

// next returns the data of the next event, or "" at the end.
func (p *pending) next() string {
	p.Helper()
	for p.status(200); ; {
		line, err := p.body.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
			return strings.TrimSuffix(data, "\n")
		}
	}
}

func (p *pending) streams(frames ...string) {
	p.Helper()
	for _, want := range frames {
		if got := p.next(); got != want {
			p.Fatalf("the client got\n%.300s, want\n%.300s", got, want)
		}
	}
}
