package mcp

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// peer is the far end of a transport, played by a test. In a synctest bubble its waits take no real time.
type peer struct {
	t      *testing.T
	end    Transport
	frames chan string
	// err is what Read ended with, once frames is closed.
	err error
}

func play(t *testing.T, end Transport) *peer {
	p := &peer{t: t, end: end, frames: make(chan string, 1000)}
	t.Cleanup(func() { _ = end.Close() })
	go func() {
		defer close(p.frames)
		for {
			frame, err := end.Read()
			if p.err = err; err != nil {
				return
			}
			p.frames <- string(frame)
		}
	}()
	return p
}

// connect returns two transports joined by pipes. When far closes, near's Read returns cause.
func connect(cause error) (near, far Transport) {
	r1, w1 := io.Pipe()
	r2, w2 := io.Pipe()
	near = NewStream(r1, w2, StreamOptions{Ended: func() error { return cause }, Close: func() error { _ = r1.Close(); return w2.Close() }})
	far = NewStream(r2, w1, StreamOptions{Close: func() error { _ = r2.Close(); return w1.Close() }})
	return near, far
}

func (p *peer) send(frames ...string) {
	p.t.Helper()
	for _, frame := range frames {
		if err := p.end.Write([]byte(frame)); err != nil {
			p.t.Fatalf("writing %s: %v", frame, err)
		}
	}
	synctest.Wait()
}

func (p *peer) next() string {
	p.t.Helper()
	select {
	case frame, ok := <-p.frames:
		if !ok {
			p.t.Fatalf("ended with %v, want a frame", p.err)
		}
		return frame
	case <-time.After(time.Hour):
		p.t.Fatal("no frame came")
		return ""
	}
}

func (p *peer) expect(frames ...string) {
	p.t.Helper()
	for _, want := range frames {
		if got := p.next(); got != want {
			p.t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

func (p *peer) expectError(id string, code int, text string) {
	p.t.Helper()
	checkError(p.t, p.next(), id, code, text)
}

// expectMethod returns the id of the next frame, which must have this method.
func (p *peer) expectMethod(method string) string {
	p.t.Helper()
	frame := p.next()
	m, _ := Peek([]byte(frame))
	if m.Method != method {
		p.t.Fatalf("got %s, want %s", frame, method)
	}
	return string(m.ID)
}

func (p *peer) expectNothing() {
	p.t.Helper()
	synctest.Wait()
	if len(p.frames) > 0 {
		p.t.Fatalf("got %s, want nothing", <-p.frames)
	}
}

func (p *peer) expectEnd() error {
	p.t.Helper()
	if frame, ok := <-p.frames; ok {
		p.t.Fatalf("got %s, want the end", frame)
	}
	return p.err
}

func (p *peer) quit() {
	_ = p.end.Close()
	synctest.Wait()
}

// pass sends frames, and expects the same bytes at the other peer.
func (p *peer) pass(to *peer, frames ...string) {
	p.t.Helper()
	p.send(frames...)
	to.expect(frames...)
}

func checkError(t *testing.T, frame, id string, code int, text string) {
	t.Helper()
	messages := Messages([]byte(frame))
	if len(messages) != 1 || string(messages[0].ID) != id || string(Field(messages[0].Error, "code")) != fmt.Sprint(code) || !strings.Contains(frame, text) {
		t.Fatalf("got %.300s, want error %d about %q for id %s", frame, code, text, id)
	}
}

func request(id, method, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + `}`
}

func result(id, value string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + value + `}`
}

func cancel(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

// bubble runs a subtest on a clock of its own, and fails it if a goroutine is left behind.
func bubble(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			t.Cleanup(func() { time.Sleep(time.Minute) })
			f(t)
		})
	})
}
