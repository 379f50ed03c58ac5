package listen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/internal/mcp"
)

func request(id, method, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0", "id" : %s,"method":%q,"params":{"id":7,"n":1.0,"_meta":{%s%s}}}`, id, method, revision, meta)
}

func progress(token string) string {
	return `{"method":"notifications/progress","params":{"progressToken":` + token + `}}`
}

func cancellation(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

func TestClientsThatShareAServerAreKeptApart(t *testing.T) {
	r := newRig(t, Options{})
	const log, wantsLogs = `{"method":"notifications/message"}`, `,"` + keyLogLevel + `":"info"`
	a := r.modern(request(`"x"`, "work", `,"progressToken":"p"`+wantsLogs))
	server := receive(r, r.started)
	r.hears(server, request("1", "work", `,"progressToken":1`+wantsLogs))
	b := r.modern(request(`"x"`, "work", `,"progressToken":"p"`))
	r.hears(server, request("2", "work", `,"progressToken":2`))
	c := r.modern(request("2", "work", ""))
	r.hears(server, request("3", "work", ""))

	r.modern(cancellation("2")).status(202)
	server.say(progress("2"), log, progress("3"), `{"method":"whose"}`, `{"id":null,"error":{"code":-32600}}`, `{"id":2, "result":"b"}`, `{"result":"a","id":1.0}`)
	a.streams(log, `{"result":"a","id":"x"}`, "")
	b.streams(progress(`"p"`), `{"id":"x", "result":"b"}`, "")
	c.hangUp()
	r.hears(server, cancellation("3"))

	d := r.modern(request("3", "work", ""))
	r.hears(server, request("4", "work", ""))
	server.say(`{"id":3,"result":"late"}`, `{"id":4,"method":"roots/list"}`, `{"id":4,"result":"d"}`)
	d.isJSON(`{"id":3,"result":"d"}`)
	if m, _ := mcp.Peek(receive(r, server.heard)); codeOf(m) != mcp.CodeMethodNotFound {
		t.Fatalf("the server's request got %s", m)
	}
}

func TestLateNotificationsReachNoOtherClient(t *testing.T) {
	const log, wantsLogs = `{"method":"notifications/message"}`, `,"` + keyLogLevel + `":"info"`
	for _, cancelled := range []bool{true, false} {
		r := newRig(t, Options{})
		a := r.modern(request("1", "work", wantsLogs))
		server := receive(r, r.started)
		r.hears(server, request("1", "work", wantsLogs))
		b := r.modern(request("2", "work", wantsLogs))
		r.hears(server, request("2", "work", wantsLogs))
		if cancelled {
			a.hangUp()
			r.hears(server, cancellation("1"))
		} else {
			server.say(`{"id":1,"result":"a"}`)
		}
		server.say(log, `{"method":"whose"}`, `{"id":2,"result":"b"}`)
		b.isJSON(`{"id":2,"result":"b"}`)
	}
}

func TestSubscriptionsKeepTheirIDs(t *testing.T) {
	r := newRig(t, Options{})
	tagged := func(id string) string { return `{"_meta":{"` + keySubscription + `":` + id + `}}` }
	notice := func(method, id string) string { return `{"method":"` + method + `","params":` + tagged(id) + `}` }
	a := r.modern(request(`"s"`, methodListen, ""))
	server := receive(r, r.started)
	r.hears(server, request("1", methodListen, ""))
	b := r.modern(request(`"s"`, methodListen, ""))
	r.hears(server, request("2", methodListen, ""))
	server.say(notice("b", "2"), notice("a", "1"), `{"id":1,"result":`+tagged("1")+`}`, cancellation("2"))
	a.streams(notice("a", `"s"`), `{"id":"s","result":`+tagged(`"s"`)+`}`, "")
	b.streams(notice("b", `"s"`), cancellation(`"s"`), "")
}

func TestSlowClientHoldsUpNobodyElse(t *testing.T) {
	r := newRig(t, Options{})
	slow := r.modern(request("1", "work", `,"progressToken":1`))
	server := receive(r, r.started)
	receive(r, server.heard)
	large := progress(`1,"message":"` + strings.Repeat("x", 1<<20) + `"`)
	for range 4 * maxBacklog >> 20 {
		server.say(large)
	}
	r.hears(server, cancellation("1"))
	other := r.modern(request("1", "work", ""))
	receive(r, server.heard)
	server.say(`{"id":2,"result":{}}`)
	other.isJSON(`{"id":1,"result":{}}`)
	slow.fails(200, "too far behind")
}

func TestLegacyServerSendsModernClientsToInitialize(t *testing.T) {
	for answer, status := range map[string]int{`{"id":1,"error":{"code":-32601}}`: 404, "": 400} {
		r := newRig(t, Options{})
		discover := r.modern(request("1", methodDiscover, ""))
		server := receive(r, r.started)
		if receive(r, server.heard); answer == "" {
			server.close()
		} else {
			server.say(answer)
		}
		discover.status(status)
		receive(r, server.closed)
	}
}

func decoded(t *testing.T, frame []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(frame))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid(frame) {
		t.Fatalf("%q is not JSON: %v", frame, err)
	}
	return value
}

// FuzzFraming requires that what is taken for a message is JSON, and is one event with the same value on its way out.
func FuzzFraming(f *testing.F) {
	for _, seed := range []string{hello, "\uFEFF[{\"method\":\"a\"},\r\n{\"id\":1,\"result\":\"\\n\"}]\n", "{\"method\":\r\"a\"\n\n}", `{"id":`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p, ok := parse(body)
		if !ok {
			return
		}
		w := httptest.NewRecorder()
		(&response{ResponseWriter: w}).events([][]byte{p.frame})
		data := strings.TrimSuffix(strings.TrimPrefix(w.Body.String(), "event: message\ndata: "), "\n\n")
		if strings.ContainsAny(data, "\r\n") || len(data) != len(p.frame) || !reflect.DeepEqual(decoded(t, []byte(data)), decoded(t, p.frame)) {
			t.Fatalf("%q went out as %q", body, w.Body)
		}
	})
}

// FuzzRenumbering holds the rewriting against encoding/json, and has an echo of the request find its way back.
func FuzzRenumbering(f *testing.F) {
	for _, seed := range []string{request(`"a"`, "b", `,"progressToken":1.50`), `{"\u0069d":1,"id":null,"method":"a","params":{"_meta":{"progress\u0054oken":"\"id\""}}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p, ok := parse(body)
		if !ok || p.isBatch || !p.messages[0].IsRequest() {
			return
		}
		l := &link{kind: sharedServer, calls: map[string]*call{}, serial: 40}
		c := &call{id: p.id(), token: metaOf(p.messages[0]).token, stream: newStream()}
		if err := l.admit(c); err != nil {
			t.Fatal(err)
		}
		sent, want := c.outward(p.frame), decoded(t, p.frame).(map[string]any)
		if want["id"] = json.Number("41"); c.token != nil {
			want["params"].(map[string]any)["_meta"].(map[string]any)["progressToken"] = json.Number("41")
		}
		if !reflect.DeepEqual(want, decoded(t, sent)) {
			t.Fatalf("%q was sent as %q", body, sent)
		}
		l.routeShared([]byte(progress("41")))
		l.routeShared([]byte(`{"result":` + string(sent) + `,"id":41}`))
		back := `{"result":` + string(sent) + `,"id":` + string(c.id) + `}`
		if c.token != nil {
			back = progress(string(c.token)) + back
		}
		if frames, _ := c.stream.take(); string(bytes.Join(frames, nil)) != back {
			t.Fatalf("%q got %q back", body, frames)
		}
	})
}
