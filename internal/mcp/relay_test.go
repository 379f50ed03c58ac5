package mcp

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

var errExited = errors.New("exited with code 1")

// stack puts every wrapper around a server.
func stack(server Transport) Transport {
	supervised, _ := Supervise(func() (Transport, error) { return server, nil }, SuperviseOptions{})
	return LimitCalls(OnlyTools(supervised, []string{"a"}), time.Minute)
}

func TestRelay(t *testing.T) {
	relayed := func(t *testing.T, client Transport) (*peer, chan error) {
		near, far := connect(errExited)
		ended := make(chan error, 1)
		go func() { ended <- Relay(client, stack(near)) }()
		return play(t, far), ended
	}
	piped := func(out io.Writer, frames ...string) Transport {
		return NewStream(strings.NewReader(strings.Join(frames, "\n")), out, StreamOptions{})
	}
	bubble(t, "passes the same bytes", func(t *testing.T) {
		near, far := connect(nil)
		client := play(t, far)
		server, ended := relayed(t, near)
		client.pass(server, `{ "x":1.50, "id":"1","jsonrpc":"2.0","method":"odd"}`, "[ "+request("1", "tools/call", `{"name":"\u0061"}`)+" , "+request("9007199254740993", "b", "[]")+"]")
		server.pass(client, request("1", "roots/list", "{}"), result(`"1"`, `{"tools":[{"name":"z"}]}`))
		client.pass(server, result("1", "{}"))
		server.pass(client, "["+result("1", "1")+", "+result("9007199254740993", "2")+" ]")
		client.quit()
		if err := <-ended; err != nil || server.expectEnd() == nil {
			t.Error(err)
		}
	})
	bubble(t, "drains", func(t *testing.T) {
		var out bytes.Buffer
		frames := []string{request("1.0", "a", "{}"), request("2", "b", "{}")}
		server, ended := relayed(t, piped(&out, frames...))
		server.expect(frames...)
		time.Sleep(time.Second)
		server.send(result("1", "{}"))
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		first, second, _ := strings.Cut(out.String(), "\n")
		if first != result("1", "{}") {
			t.Errorf("got %s", first)
		}
		checkError(t, second, "2", CodeUnavailable, "in time")
	})
	bubble(t, "does not wait for what has no answer", func(t *testing.T) {
		began := time.Now()
		frames := []string{request("1", "subscriptions/listen", "{}"), request("2", "a", "{}"), cancel("2")}
		server, ended := relayed(t, piped(io.Discard, frames...))
		server.expect(frames...)
		if err := <-ended; err != nil || time.Since(began) > 0 {
			t.Errorf("%v after %s", err, time.Since(began))
		}
	})
	bubble(t, "gives the server's cause", func(t *testing.T) {
		near, far := connect(nil)
		client := play(t, far)
		server, ended := relayed(t, near)
		client.pass(server, request("1", "a", "{}"))
		server.quit()
		client.expectError("1", CodeUnavailable, "code 1")
		if err := <-ended; !errors.Is(err, errExited) || client.expectEnd() == nil {
			t.Error(err)
		}
	})
}

// BenchmarkRelay measures a round trip over the system's pipes. Direct is the cost without a relay.
func BenchmarkRelay(b *testing.B) {
	pipe := func(b *testing.B) (*os.File, *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _, _ = r.Close(), w.Close() })
		return r, w
	}
	for _, name := range []string{"direct", "relay", "every wrapper"} {
		b.Run(name, func(b *testing.B) {
			serverIn, to := pipe(b)
			from, serverOut := pipe(b)
			go func() {
				buffer, answer := make([]byte, 4096), []byte(result("1", `{"content":[]}`)+"\n")
				for _, err := serverIn.Read(buffer); err == nil; _, err = serverIn.Read(buffer) {
					_, _ = serverOut.Write(answer)
				}
			}()
			if name != "direct" {
				server := NewStream(from, to, StreamOptions{})
				if name != "relay" {
					server = stack(server)
				}
				var in, out *os.File
				in, to = pipe(b)
				from, out = pipe(b)
				go func() { _ = Relay(NewStream(in, out, StreamOptions{}), server) }()
			}
			buffer, call := make([]byte, 4096), []byte(request("1", "tools/call", `{"name":"a","arguments":{}}`)+"\n")
			b.ReportAllocs()
			for b.Loop() {
				_, _ = to.Write(call)
				if _, err := from.Read(buffer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
