package traffic

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
)

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func passing(connection int64, d Direction, frame string) Event {
	return Event{Connection: connection, Transport: Stdio, Direction: d, Time: time.Now(), Frame: []byte(frame)}
}

func recordEvents(t testing.TB, s Store, secrets map[string]string, events ...Event) *Recording {
	t.Helper()
	recorder := s.Record(Server{Command: []string{"server"}}, secrets, func(string, ...any) {})
	for _, e := range events {
		recorder.Observe(e)
	}
	recorder.Close()
	<-recorder.done
	r, err := s.Open(Last)
	noError(t, err)
	return r
}

func exported(t testing.TB, r *Recording) []byte {
	t.Helper()
	var b bytes.Buffer
	if noError(t, r.Export(&b)); !json.Valid(b.Bytes()) {
		t.Fatalf("the export is not JSON: %s", &b)
	}
	return b.Bytes()
}

func mixedEvents() []Event {
	dropped, modified := passing(1, ToClient, `{"id":7,"result":1}`), passing(1, ToServer, `[{"id":7,"method":"e"}, {"method":"f"}]`)
	dropped.Dropped, modified.Original = true, []byte("{\n\"id\": 7}")
	return []Event{
		passing(1, ToServer, `{"id":1,"method":"a"}`), passing(1, ToServer, `{"id":"1","method":"b"}`),
		passing(1, ToClient, `{"id":1,"method":"c"}`), passing(2, ToServer, `{"id":1,"method":"d"}`),
		passing(1, ToClient, `{"id":"\u0031","result":{}}`), passing(2, ToClient, `{"id":1.0,"error":{}}`),
		passing(1, ToServer, `{"id":1,"result":null}`), passing(1, ToClient, "{\"id\":1,\r\n\t\"result\":[1.50,\"\\u00e9\"]}"),
		passing(1, ToClient, `{"id":1,"result":{}}`), modified, dropped, passing(1, ToClient, `{"id":7,"error":{}}`), passing(1, ToClient, "no\tJSON \xff"),
	}
}

func TestAnswersFindTheirRequests(t *testing.T) {
	r, got := recordEvents(t, Store{Dir: t.TempDir()}, nil, mixedEvents()...), ""
	for m, err := range r.Messages() {
		if noError(t, err); m.Request != nil {
			got += m.Request.Method
		} else {
			got += "-"
		}
	}
	if want := "----bdca---ee-"; got != want || r.Count != int64(len(want)) {
		t.Fatalf("got %s in %d messages, want %s", got, r.Count, want)
	}
	if export := exported(t, r); !bytes.Contains(export, []byte(`"raw":{"id":1,"result":[1.50,"\u00e9"]}`)) {
		t.Fatalf("spellings were lost: %s", export)
	}
}

func TestSecretsAreHiddenInEverySpelling(t *testing.T) {
	const value = "MARKER \"é\"/+\nMARKER line two"
	secrets := map[string]string{"secret:op://a b/c}}": value, "env:PIN": "918273", "env:ACCOUNT": `{"private_key":"MARKER of a member"}`}
	nested, _ := json.Marshal(value)
	frame, _ := json.Marshal(map[string]any{"method": "m", value: 918273, "params": []string{
		value, string(nested), url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte("user:" + value + "!")), "{{mcpform:env:PIN}} {{mcpform:}} {{{mcpform:",
	}})
	e := passing(1, ToServer, strings.Replace(string(frame), "MARKER", `\u004dARKER`, 1))
	e.Original = []byte("not JSON: MARKER line two, MARKER of a member")
	r := recordEvents(t, Store{Dir: t.TempDir()}, secrets, e)
	if export := string(exported(t, r)); strings.Contains(export, "ARKER") || strings.Contains(export, "918273") || !strings.Contains(export, "|base64-2}}") {
		t.Fatalf("not hidden: %s", export)
	}
	for m, err := range r.Messages() {
		noError(t, err)
		revealed, err := Reveal(m.Raw, func(name string) (string, error) { return secrets[name], nil })
		if noError(t, err); !sameValue(frame, revealed) {
			t.Fatalf("got %s, want %s", revealed, frame)
		}
	}
}

func sameValue(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func TestLimitsStopTheRecordingAndSaySo(t *testing.T) {
	large := passing(1, ToServer, `{"method":"`+strings.Repeat("a", 1e5)+`"}`)
	for want, limits := range map[string]Limits{"limit of one": {One: 1e6}, "limit of all": {All: 1e6}, "did not keep up": {Backlog: 1}} {
		events := make([]Event, 500)
		for i := range events {
			events[i] = large
		}
		s := Store{Dir: t.TempDir(), Limits: limits}
		if r := recordEvents(t, s, nil, events...); !strings.Contains(r.Stopped, want) || r.Count == 0 || r.Count == 500 || !bytes.Contains(exported(t, r), []byte(want)) {
			t.Errorf("stopped for %q after %d messages, want %q", r.Stopped, r.Count, want)
		}
	}
}

func TestPruningSparesWhatIsBeingWritten(t *testing.T) {
	s := Store{Dir: t.TempDir(), Limits: Limits{Count: 3}}
	live, err := s.create(Header{})
	noError(t, err)
	defer live.close()
	noError(t, live.save())
	old := recordEvents(t, s, nil)
	for _, dir := range []string{live.dir, old.dir} {
		noError(t, os.Chtimes(filepath.Join(dir, messagesFile), time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	if recordEvents(t, s, nil); len(s.ids()) != 2 {
		t.Fatalf("after a month there are %v", s.ids())
	}
	for range 3 {
		recordEvents(t, s, nil)
	}
	if _, err := s.Remove(live.ID); err == nil || !strings.Contains(err.Error(), "still being written") || len(s.ids()) != 3 {
		t.Fatalf("removing gave %v, and there are %v", err, s.ids())
	}
}

func TestMemoryStaysFlatOverAMillionUnansweredRequests(t *testing.T) {
	flat := func(n int64) {
		if n%250_000 == 0 {
			var stats runtime.MemStats
			runtime.GC()
			if runtime.ReadMemStats(&stats); stats.HeapAlloc > 40e6 {
				t.Fatalf("%d bytes at message %d", stats.HeapAlloc, n)
			}
			t.Logf("%.1f MB at message %d", float64(stats.HeapAlloc)/1e6, n)
		}
	}
	s := Store{Dir: t.TempDir()}
	recorder := s.Record(Server{}, map[string]string{"secret:a": "MARKER"}, t.Logf)
	for n := int64(1); n <= 1e6; n++ {
		recorder.Observe(passing(1, ToServer, fmt.Sprintf(`{"id":%d,"method":"ping"}`, n)))
		for waiting := n%10_000 == 0; waiting; time.Sleep(time.Millisecond) {
			recorder.mu.Lock()
			waiting = len(recorder.queue) > 0
			recorder.mu.Unlock()
		}
		flat(n)
	}
	recorder.Close()
	r, err := s.Open(Last)
	if noError(t, err); r.Count != 1e6 {
		t.Fatalf("%d messages, stopped for %q", r.Count, r.Stopped)
	}
	for m, err := range r.Messages() {
		noError(t, err)
		flat(m.Sequence)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(exported(f, recordEvents(f, Store{Dir: f.TempDir()}, nil, mixedEvents()...)))
	f.Add([]byte(`{"messages":[],"metadata":{"a":[1],"server":"s"},"started_at":"2027-01-02T15:04:05+01:00","transport":"sse","id":"../x"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := Store{Dir: t.TempDir()}
		r, err := s.Import("file", bytes.NewReader(data))
		if err != nil {
			if len(s.ids()) > 0 {
				t.Fatal("a refused import left something")
			}
			return
		}
		first := exported(t, r)
		r, err = Store{Dir: t.TempDir()}.Import("file", bytes.NewReader(first))
		if noError(t, err); !bytes.Equal(first, exported(t, r)) || !r.Imported {
			t.Fatalf("%s came back as %s", first, exported(t, r))
		}
	})
}

func FuzzReadMessages(f *testing.F) {
	data, err := os.ReadFile(filepath.Join(recordEvents(f, Store{Dir: f.TempDir()}, nil, mixedEvents()...).dir, messagesFile))
	noError(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = readMessages(bytes.NewReader(data), func(m *Message, _ error) bool {
			if !isJSON(m.appendJSON(nil)) {
				t.Fatalf("not JSON: %s", m.appendJSON(nil))
			}
			return true
		})
	})
}

func FuzzHideAndReveal(f *testing.F) {
	f.Add("a {{mcpform:x}} c2VjcmV0 secret", "secret")
	f.Add("{{mcpform:{{mcp", "{{mcp")
	f.Fuzz(func(t *testing.T, text, secret string) {
		frame := storable(quote(text))
		hidden := NewHider(map[string]string{"secret:a": secret}).JSON(frame)
		revealed, err := Reveal(hidden, func(string) (string, error) { return secret, nil })
		if err != nil && !bytes.Contains(hidden, []byte("|other}}")) || err == nil && strings.ToValidUTF8(secret, "") == secret && !sameValue(frame, revealed) {
			t.Fatalf("%s came back as %s: %v", frame, revealed, err)
		}
	})
}
