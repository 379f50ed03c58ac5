package listen

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

func TestSessionKeepsBytesAndRoutesMessages(t *testing.T) {
	r := newRig(t, Options{})
	id, server := r.session()
	const (
		early    = `{"method":"roots/list","id":0}`
		first    = `{ "x":1e3, "id":1, "method":"odd/\u0061", "params":{"_meta":{"progressToken":"p"}} }`
		second   = `{"id":"1","method":"b"}`
		progress = `{"method":"notifications/progress","params":{"progressToken":"p"}}`
		news     = `{"method":"notifications/tools/list_changed"}`
		question = `{"id":1,"method":"sampling/createMessage"}`
	)
	server.say(early)
	get := r.do(http.MethodGet, PathStreamable, "", headerSession, id)
	get.streams(early)
	a := r.post(id, first)
	r.hears(server, first)
	b := r.post(id, second)
	r.hears(server, second)
	r.post(id, second).fails(400, "still under way")
	server.say(progress, news, question)
	b.streams(question)
	r.post(id, `{"id":1,"result":{}}`).status(202)
	r.hears(server, `{"id":1,"result":{}}`)
	server.say("{\"id\":1,\r\n\"result\":1}", `{"id":"1","result":2}`)
	a.streams(progress, `{"id":1,  "result":1}`, "")
	b.streams(`{"id":"1","result":2}`, "")
	get.streams(news)

	const batch, answers = `[{"id":2,"method":"a"}, {"method":"n"},{"id":3,"method":"b"}]`, `[{"id":3,"result":3} ,{"id":2,"result":2}]`
	both := r.post(id, batch)
	r.hears(server, batch)
	server.say(answers)
	both.isJSON(answers)

	cancelled := r.post(id, second)
	r.hears(server, second)
	r.post(id, `{"method":"notifications/cancelled","params":{"requestId":"1"}}`).status(202)
	cancelled.streams("")

	r.do(http.MethodDelete, PathStreamable, "", headerSession, id).status(204)
	receive(r, server.closed)
	get.streams("")
	r.post(id, second).status(404)
}

func TestEndOfTheServerAnswersWhatIsOpen(t *testing.T) {
	r := newRig(t, Options{})
	const request = `{"id":"a","method":"b"}`
	ended := string(mcp.ErrorFrame([]byte(`"a"`), mcp.CodeUnavailable, "the server ended"))
	id, server := r.session()
	open := r.post(id, request)
	r.hears(server, request)
	server.close()
	open.isJSON(ended)
	r.post(id, request).status(404)

	events := r.do(http.MethodGet, PathSSE, "")
	endpoint, server := events.next(), receive(r, r.started)
	r.do(http.MethodPost, endpoint, request).status(202)
	server.close()
	events.streams(ended, "")
	r.do(http.MethodPost, endpoint, request).status(404)
}

func TestServersAreCappedAndGiveWay(t *testing.T) {
	r := newRig(t, Options{MaxServers: 1})
	refused := r.post("", hello)
	server := receive(r, r.started)
	r.hears(server, hello)
	server.say(`{"id":0,"error":{"code":-32022,"message":"no"}}`)
	if refused.status(400).response.Header.Get(headerSession) != "" {
		t.Fatal("a failed handshake got a session")
	}
	receive(r, server.closed)

	events := r.do(http.MethodGet, PathSSE, "").status(200)
	r.post("", hello).fails(503, "--max-servers")
	events.hangUp()
	receive(r, receive(r, r.started).closed)

	id, server := r.session()
	r.do(http.MethodGet, PathSSE, "").status(503)
	for aged := false; !aged; time.Sleep(time.Millisecond) {
		r.mu.Lock()
		r.links[id].used, aged = time.Now().Add(-displaceable), r.links[id].users == 0
		r.mu.Unlock()
	}
	r.session()
	receive(r, server.closed)
}

func TestOnlyIdleSessionsExpire(t *testing.T) {
	r := newRig(t, Options{Idle: 500 * time.Millisecond})
	listening, kept := r.session()
	get := r.do(http.MethodGet, PathStreamable, "", headerSession, listening).status(200)
	id, server := r.session()
	receive(r, server.closed)
	r.post(id, `{"method":"n"}`).status(404)
	r.post(listening, `{"method":"n"}`).status(202)
	get.hangUp()
	receive(r, kept.closed)
}

func TestSlowSessionLosesNothing(t *testing.T) {
	r := newRig(t, Options{})
	events := r.do(http.MethodGet, PathSSE, "")
	events.next()
	server, large := receive(r, r.started), `{"method":"n","params":"`+strings.Repeat("x", 1<<20)+`"}`
	const count = 4 * maxBacklog >> 20
	go func() {
		for range count {
			server.say(large)
		}
	}()
	r.session()
	for range count {
		events.streams(large)
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t, Options{})
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"é","_meta":{` + revision + `}}}`
	r.post("", `{"id":`).fails(400, "-32700")
	r.post("", `[]`).fails(400, "-32600")
	r.post("", `{"id":1}`).fails(400, "-32600")
	r.post("", `{"id":1,"method":"ping"}`).fails(400, headerSession)
	r.post("unknown", hello).status(404)
	r.post("", call).fails(400, "-32020")
	r.modern(call, "Mcp-Name", "other").fails(400, "-32020")
	r.modern(call, "Mcp-Name", "é").fails(400, "-32020")
	r.modern(`{"jsonrpc":"2.0","id":1,"method":"a"}`).fails(400, "-32602")
	r.modern(strings.Replace(call, "2.0", "1.0", 1)).fails(400, "-32600")
	r.modern("[" + call + "]").status(400)
	r.do(http.MethodPost, PathStreamable, hello, "Content-Type", "text/plain").status(415)
	r.do(http.MethodPost, PathStreamable, hello, "Accept", "text/html").status(406)
	r.do(http.MethodGet, PathStreamable, "").status(405)
	r.do(http.MethodDelete, PathStreamable, "").status(405)
	r.do(http.MethodPost, PathSSE, hello).status(405)
	r.do(http.MethodGet, "/", "").status(404)
	for _, announced := range []int64{mcp.MaxFrame + 1, -1} {
		request, w := httptest.NewRequest(http.MethodPost, PathStreamable, strings.NewReader(strings.Repeat(" ", mcp.MaxFrame+1))), httptest.NewRecorder()
		request.ContentLength, request.Header["Content-Type"] = announced, []string{"application/json"}
		if r.ServeHTTP(w, request); w.Code != 413 {
			t.Errorf("too large a body, announced as %d: status %d", announced, w.Code)
		}
	}
	if len(r.started) > 0 {
		t.Fatal("a refused request started a server")
	}
	id, _ := r.session()
	r.do(http.MethodPost, PathStreamable, `{"method":"n"}`, headerSession, id, "Mcp-Protocol-Version", "1999-01-01").status(400)
}
