package control

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// sink is a server that says nothing.
type sink struct {
	got    chan []byte
	closed chan struct{}
}

func (s sink) Read() ([]byte, error)    { <-s.closed; return nil, io.EOF }
func (s sink) Write(frame []byte) error { s.got <- frame; return nil }
func (s sink) Close() error             { close(s.closed); return nil }

func connect(t *testing.T, rule *Rule) (*Hub, mcp.Transport, sink) {
	h, s := newHub(Proxy{ID: "bcd", Rule: rule}, nil), sink{make(chan []byte, 3*maxBehind), make(chan struct{})}
	c := (&traffic.Tap{Observers: []traffic.Observer{h}, Holder: h}).Wrap(s, traffic.Stdio)
	t.Cleanup(func() { _ = c.Close() })
	return h, c, s
}

func ping(id int) []byte { return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

func TestPassthroughKeepsTheOrder(t *testing.T) {
	h, c, s := connect(t, &Rule{})
	for i := range maxHeld {
		if _ = c.Write(ping(i)); i == maxHeld/2 {
			go func() { _, _ = h.settle(order{Action: intercept}) }()
		}
	}
	for i := range maxHeld {
		if got := <-s.got; !bytes.Equal(got, ping(i)) {
			t.Fatalf("message %d is %s", i, got)
		}
	}
}

func TestHeldMessagesAreBoundedAndEndWithTheirConnection(t *testing.T) {
	h, c, s := connect(t, &Rule{})
	go func() {
		for i := range maxHeld + 1 {
			_ = c.Write(ping(i))
		}
	}()
	answer, _ := c.Read()
	if m, _ := mcp.Peek(answer); string(m.ID) != fmt.Sprint(maxHeld) || m.Error == nil {
		t.Fatalf("the message past the bound got %s", answer)
	}
	_ = c.Close()
	if left, _ := h.list(nil); len(left)+len(s.got) > 0 {
		t.Fatalf("%d are still held, and %d have passed", len(left), len(s.got))
	}
}

func TestStoppedWatcherMissesMessagesAndLearnsWhatIsHeld(t *testing.T) {
	h, c, _ := connect(t, &Rule{Methods: []string{"tools/*"}})
	ctx, cancel := context.WithCancel(t.Context())
	var last Update
	h.watch(ctx, func(u Update) error {
		if last = u; ctx.Err() == nil {
			for i := range 2 * maxBehind {
				_ = c.Write(ping(i))
			}
			_ = c.Write([]byte(`{"jsonrpc":"2.0","id":"a","method":"tools/list"}`))
			cancel()
		}
		return nil
	})
	if last.Missed != maxBehind+1 || last.Messages[len(last.Messages)-1].State != Held {
		t.Fatalf("missed %d, and the last is %+v", last.Missed, last.Messages[len(last.Messages)-1])
	}
}

func TestNullErrorIsNoFailure(t *testing.T) {
	if kind, summary := Summarise([]byte(`{"id":1,"result":{"n":1},"error":null}`)); kind != Result || summary != `{"n":1}` {
		t.Errorf("got %s %q", kind, summary)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte("{\n\"jsonrpc\":\"2.0\",\"id\":1.0,\"method\":\"a\",\"params\":{}}"))
	f.Add([]byte(`[{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":""}}]`))
	secrets := newMasker(nil)
	f.Fuzz(func(t *testing.T, edit []byte) {
		frame, err := revise(ping(1), edit, secrets)
		asksOne := func(m mcp.Message) bool { return m.IsRequest() && mcp.IDKey(m.ID) == "1" }
		if err == nil && (bytes.ContainsAny(frame, "\r\n") || !slices.ContainsFunc(mcp.Messages(frame), asksOne)) {
			t.Fatalf("%q was taken as %q", edit, frame)
		}
	})
}

func BenchmarkPassthrough(b *testing.B) {
	h, e := newHub(Proxy{}, nil), traffic.Event{Frame: ping(1)}
	for b.Loop() {
		h.Hold(e, nil)
		h.Observe(e)
	}
}
