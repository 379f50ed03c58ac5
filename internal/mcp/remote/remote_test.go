package remote

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	initialize  = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	meta        = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
)

func ask(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

func answer(id any) string {
	return fmt.Sprintf(`{"result":{"protocolVersion":"2025-11-25"},"jsonrpc":"2.0","id":%s}`, id)
}

// handler is a mock server, which gets the posted message too.
type handler func(w http.ResponseWriter, r *http.Request, m mcp.Message)

func serve(t *testing.T, h handler) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := mcp.Peek(body)
		h(w, r, m)
	}))
	t.Cleanup(server.Close)
	return server
}

func reply(status int, media, body string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ mcp.Message) {
		w.Header().Set("Content-Type", media)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func push(w http.ResponseWriter, parts ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, part := range parts {
		_, _ = io.WriteString(w, part)
	}
	w.(http.Flusher).Flush()
}

// peer is a client, all of whose secrets hold the word "hush".
type peer struct {
	mcp.Transport
	t *testing.T
}

func dial(t *testing.T, base string, sse bool) peer {
	transport, err := Dial(Options{
		URL: strings.Replace(base, "://", "://hushuser:hushword@", 1) + "/hushpath?key=hushquery", SSE: sse,
		Headers: map[string]string{"X-Key": "Bearer hushtoken"},
		Log: func(format string, args ...any) {
			if line := fmt.Sprintf(format, args...); strings.Contains(line, "hush") {
				t.Errorf("logged %s", line)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(time.Minute, func() { _ = transport.Close() })
	t.Cleanup(func() { timer.Stop(); _ = transport.Close() })
	return peer{transport, t}
}

func (p peer) send(frames ...string) peer {
	p.t.Helper()
	for _, frame := range frames {
		if err := p.Write([]byte(frame)); err != nil {
			p.t.Fatal(err)
		}
	}
	return p
}

// want reads the frames, in any order.
func (p peer) want(frames ...string) {
	p.t.Helper()
	for len(frames) > 0 {
		got, err := p.Read()
		i := slices.Index(frames, string(got))
		if i < 0 {
			p.t.Fatalf("got %.300s (%v), want one of %.300s", got, err, frames)
		}
		frames = slices.Delete(frames, i, i+1)
	}
}

func (p peer) wantError(id string, code int, text string) {
	p.t.Helper()
	got, err := p.Read()
	m, _ := mcp.Peek(got)
	if string(m.ID) != id || mcp.CodeOf(m.Error) != code || !strings.Contains(string(got), text) || strings.Contains(string(got), "hush") {
		p.t.Fatalf("got %.400s (%v), want error %d for %s with %q", got, err, code, id, text)
	}
}

func TestDialRefusesBadOptions(t *testing.T) {
	for _, options := range []Options{
		{URL: "hush"}, {URL: "ftp://127.0.0.1/hush"}, {URL: "http://127.0.0.1/%hush"},
		{URL: "http://127.0.0.1", Headers: map[string]string{"A": "hush\nB: c"}},
		{URL: "http://127.0.0.1", Headers: map[string]string{"A: hush": ""}},
	} {
		if _, err := Dial(options); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%v gave %v", options, err)
		}
	}
}

func TestEveryRequestIsAnswered(t *testing.T) {
	const media, down = "application/json", mcp.CodeUnavailable
	own := func(code int, message string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message)
	}
	redirect := func(status int, to string) handler {
		return func(w http.ResponseWriter, _ *http.Request, _ mcp.Message) {
			w.Header().Set("Location", to)
			w.WriteHeader(status)
		}
	}
	other := serve(t, func(http.ResponseWriter, *http.Request, mcp.Message) { t.Error("reached another origin") })
	for name, c := range map[string]struct {
		method string
		server handler
		code   int
		text   string
	}{
		"status":       {"a", reply(502, "text/html", "<p>/hushpath"), down, "HTTP 502"},
		"page":         {"a", reply(200, "text/html", "<p>"), down, "HTML page (HTTP 200"},
		"accepted":     {"a", reply(202, media, ""), down, "HTTP 202"},
		"wrong id":     {"a", reply(200, media, answer("9")), down, "no MCP answer"},
		"null id":      {"a", reply(200, media, own(-5, "mine")), -5, "mine"},
		"null, 400":    {"a", reply(400, media, own(-5, "mine")), -5, "mine"},
		"null, stream": {"a", reply(200, "text/event-stream", "data: "+own(-5, "mine")+"\n\n"), -5, "mine"},
		"echo":         {"a", reply(400, media, own(-5, "no hushtoken at /hushpath?key=hushquery")), -5, "no *** at"},
		"early end":    {"a", reply(200, "text/event-stream", "data: {"), down, "ended before"},
		"no resuming":  {"a", reply(200, "text/event-stream", "id: 1\nretry: 1\n\n"), down, "ended before"},
		"hang up":      {"a", func(http.ResponseWriter, *http.Request, mcp.Message) { panic(http.ErrAbortHandler) }, down, "cannot reach"},
		"login":        {methodDiscover, reply(401, media, own(-5, "mine")), mcp.CodeNeedsLogin, "Check its headers"},
		"forbidden":    {"a", reply(403, media, ""), down, "HTTP 403"},
		"challenge": {"a", func(w http.ResponseWriter, _ *http.Request, _ mcp.Message) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusForbidden)
		}, mcp.CodeNeedsLogin, "HTTP 403"},
		"legacy":       {methodDiscover, reply(400, media, own(-32000, "mine")), mcp.CodeMethodNotFound, "HTTP 400"},
		"modern":       {methodDiscover, reply(400, media, own(-32022, "mine")), -32022, "mine"},
		"other origin": {"a", redirect(307, other.URL+"/hush"), down, "another origin"},
		"to GET":       {"a", redirect(302, "/hush"), down, "HTTP 302"},
		"loop":         {"a", redirect(308, "/hush"), down, "too many"},
		"bad location": {"a", redirect(307, "/%hush"), down, "cannot reach"},
	} {
		t.Run(name, func(t *testing.T) {
			p := dial(t, serve(t, c.server).URL, false)
			p.send(ask(1, c.method, "")).wantError("1", c.code, c.text)
			p.send(ask(2, c.method, "")).wantError("2", c.code, c.text)
		})
	}
	dial(t, serve(t, reply(200, "text/event-stream", "event: endpoint\ndata: "+other.URL+"\n\n")).URL, true).
		send(initialize).wantError("1", down, "another origin")

	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	for _, sse := range []bool{false, true} {
		dial(t, secure.URL, sse).send(initialize).wantError("1", down, "certificate")
	}
	secure.Close()
	dial(t, secure.URL, false).send(initialize).wantError("1", down, "refused")
}

// legacy is a server with sessions, over either transport, that notes what it has run.
type legacy struct {
	sse     bool
	unknown handler
	down    atomic.Bool

	mu      sync.Mutex
	run     int
	stream  chan string
	stopped chan struct{}
	ran     []string
}

func (l *legacy) restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped != nil {
		close(l.stopped)
	}
	l.run, l.stream, l.stopped = l.run+1, make(chan string, 64), make(chan struct{})
}

func (l *legacy) handle(w http.ResponseWriter, r *http.Request, m mcp.Message) {
	l.mu.Lock()
	id, stream, stopped := fmt.Sprint(l.run), l.stream, l.stopped
	l.mu.Unlock()
	switch {
	case l.down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodGet && !l.sse:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Method == http.MethodGet:
		push(w, "event: endpoint\ndata: /post?s="+id+"\n\n")
		for {
			select {
			case frame := <-stream:
				push(w, "data: ", frame, "\n\n")
			case <-stopped:
				return
			case <-r.Context().Done():
				return
			}
		}
	case l.sse && r.URL.Query().Get("s") != id,
		!l.sse && m.Method != methodInitialize && (r.Header.Get(headerSession) != id || r.Header.Get(headerVersion) != "2025-11-25"):
		l.unknown(w, r, m)
	default:
		if m.Method == methodInitialized {
			time.Sleep(10 * time.Millisecond) // A request that did not wait would overtake it.
		}
		l.mu.Lock()
		l.ran = append(l.ran, strings.TrimPrefix(r.Method+m.Method, "POST"))
		l.mu.Unlock()
		frame := answer(m.ID)
		if m.Method == "huge" {
			frame = `{"result":"` + strings.Repeat("x", mcp.MaxFrame+window*2) + `","id":` + string(m.ID) + "}"
		}
		switch {
		case m.Method == "crash":
			l.restart()
		case !m.IsRequest() || m.Method == "slow":
		case l.sse:
			stream <- frame
		default:
			w.Header().Set(headerSession, id)
			push(w, "data: ", frame, "\n\n")
		}
	}
}

func TestRestart(t *testing.T) {
	for name, l := range map[string]*legacy{
		"404": {unknown: reply(404, "text/plain", "")},
		"400": {unknown: reply(400, "application/json", `{"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`)},
		"sse": {unknown: reply(404, "text/plain", ""), sse: true},
	} {
		t.Run(name, func(t *testing.T) {
			l.restart()
			p := dial(t, serve(t, l.handle).URL, l.sse)
			p.send(initialize, initialized, ask(2, "a", "")).want(answer("1"), answer("2"))
			p.send(ask(3, "crash", "")).wantError("3", mcp.CodeUnavailable, "")
			l.down.Store(true)
			p.send(ask(4, "lost", "")).wantError("4", mcp.CodeUnavailable, "503")
			l.down.Store(false)
			want := []string{methodInitialize, methodInitialized, "a", "crash", methodInitialize, methodInitialized}
			var answers []string
			for id := range 8 { // One has the id of the replayed initialize.
				p.send(ask(id, "b", ""))
				want, answers = append(want, "b"), append(answers, answer(fmt.Sprint(id)))
			}
			p.want(answers...)
			_ = p.Close()
			if _, err := p.Read(); !errors.Is(err, io.EOF) || p.Write([]byte(initialized)) == nil {
				t.Errorf("after Close: %v", err)
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			if !l.sse {
				want = append(want, "DELETE")
			}
			if !slices.Equal(l.ran, want) {
				t.Errorf("the server ran %q, want %q", l.ran, want)
			}
		})
	}
}

func TestSizes(t *testing.T) {
	large := `{"id":1,"result":"` + strings.Repeat("é", 10<<20) + `"}`
	dial(t, serve(t, reply(200, "application/json", large)).URL, false).send(ask(1, "a", "")).want(large)
	dial(t, serve(t, reply(200, "text/event-stream", "data: "+large+"\n\n")).URL, false).send(ask(1, "a", "")).want(large)
	dial(t, serve(t, reply(200, "application/json", strings.Repeat(" ", mcp.MaxFrame+1))).URL, false).
		send(ask(1, "a", "")).wantError("1", mcp.CodeTooLarge, "64 MB")

	// On a shared stream only the request at fault fails.
	l := &legacy{sse: true}
	l.restart()
	p := dial(t, serve(t, l.handle).URL, true)
	p.send(ask(1, "slow", ""), ask(2, "huge", "")).wantError("2", mcp.CodeTooLarge, "64 MB")
	p.send(ask(3, "a", "")).want(answer("3"))
	p.send(ask(1, "a", "")).wantError("1", mcp.CodeInvalidRequest, "under way")
}

func TestBatchAndSameOriginRedirect(t *testing.T) {
	p := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request, _ mcp.Message) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		} else if r.Header.Get("X-Key") != "" && r.ContentLength > 0 {
			_, _ = io.WriteString(w, "[\n"+answer("1")+"]\n")
		}
	}).URL, false)
	p.send("[" + ask(1, "a", "") + "," + ask(2, "a", "") + "]").want("[ " + answer("1") + "]")
	if frame, _ := p.Read(); len(mcp.ItemsAt(frame)) != 1 || !strings.Contains(string(frame), `"id":2,"error"`) {
		t.Errorf("got %s", frame)
	}
}

func TestStandaloneStreamAndResuming(t *testing.T) {
	const notice = `{"method":"notifications/message"}`
	var sessions atomic.Int32
	p := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request, m mcp.Message) {
		switch last := r.Header.Get("Last-Event-ID"); {
		case m.Method == methodInitialize:
			w.Header().Set(headerSession, fmt.Sprint(sessions.Add(1)))
			_, _ = io.WriteString(w, answer(m.ID))
		case m.IsRequest():
			push(w, "id: call\nretry: 1\ndata:\n\n")
		case r.Method != http.MethodGet:
		case last == "call":
			push(w, "data: "+answer("2")+"\n\ndata: "+answer("2")+"\n\n")
		case last == "notice":
			w.WriteHeader(http.StatusNotFound)
		default:
			push(w, "id: notice\nretry: 1\ndata: "+notice+"\n\n")
			if r.Header.Get(headerSession) == "2" {
				<-r.Context().Done()
			}
		}
	}).URL, false)
	p.send(initialize, initialized).want(answer("1"), notice, notice) // One is from a second session, which no request asked for.
	p.send(ask(2, "a", "")).want(answer("2"))
	p.send(initialize).want(answer("1"))
}

func TestLegacyCancellationIsSent(t *testing.T) {
	seen := make(chan string, 3)
	p := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request, m mcp.Message) {
		seen <- m.Method
		if m.IsRequest() {
			push(w)
			<-r.Context().Done()
			seen <- "closed"
		}
	}).URL, false)
	p.send(ask(1, "slow", ""))
	<-seen
	p.send(`{"method":"notifications/cancelled","params":{"requestId":1.0}}`)
	if first, second := <-seen, <-seen; first != methodCancelled || second != "closed" {
		t.Errorf("the server saw %s, then %s", first, second)
	}
}

func TestModern(t *testing.T) {
	const good = `{"name":"é","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},"z":{"type":"string","x-mcp-header":"Z"},` +
		`"o":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}}`
	const bad = `{"name":"b","inputSchema":{"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}}}`
	calls, ended := make(chan http.Header), make(chan struct{})
	p := dial(t, serve(t, func(w http.ResponseWriter, r *http.Request, m mcp.Message) {
		if m.Method == "tools/list" {
			_, _ = io.WriteString(w, `{"id":`+string(m.ID)+`,"result":{"tools":[`+bad+","+good+`]}}`)
			return
		}
		calls <- r.Header
		<-r.Context().Done()
		close(ended)
	}).URL, false)
	p.send(ask(1, "tools/list", meta)).want(`{"id":1,"result":{"tools":[` + good + `]}}`)
	p.send(ask(2, "tools/call", meta+`,"name":"é","arguments":{"a":" x","z":null,"o":{"n":1e3}}`))
	header := <-calls
	for name, want := range map[string]string{
		headerVersion: "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "=?base64?w6k=?=",
		"Mcp-Param-A": "=?base64?IHg=?=", "Mcp-Param-N": "1000", "Mcp-Param-Z": "",
	} {
		if got := header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	p.send(`{"method":"notifications/cancelled","params":{"requestId":2}}`)
	<-ended
	p.send(ask(3, "tools/list", meta)).want(`{"id":3,"result":{"tools":[` + good + `]}}`)
}
