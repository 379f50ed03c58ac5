package mcp

import (
	"errors"
	"strings"
	"testing"
	"time"
)

const (
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	modern      = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`
)

// supervised returns a client, and each server as it is started.
func supervised(t *testing.T, options SuperviseOptions) (client *peer, servers chan *peer) {
	servers = make(chan *peer, 100)
	end, err := Supervise(func() (Transport, error) {
		near, far := connect(errExited)
		servers <- play(t, far)
		return near, nil
	}, options)
	if err != nil {
		t.Fatal(err)
	}
	return play(t, end), servers
}

func succeed(client, server *peer, method, params string) {
	client.t.Helper()
	client.pass(server, request("0", method, params))
	server.pass(client, result("0", "{}"))
}

func shakeHands(client, server *peer) {
	client.t.Helper()
	succeed(client, server, "initialize", `{"x": 1}`)
	client.pass(server, initialized)
}

// expectReplay takes a request with any id, and answers it.
func (p *peer) expectReplay(method, params string) {
	p.t.Helper()
	frame := p.next()
	id := string(Field([]byte(frame), "id"))
	if frame != request(id, method, params) {
		p.t.Fatalf("got %s, want %s %s", frame, method, params)
	}
	p.send(result(id, "{}"))
}

func TestRestart(t *testing.T) {
	bubble(t, "replays the session", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{MaxRestarts: 1})
		server := <-servers
		shakeHands(client, server)
		succeed(client, server, "logging/setLevel", `{"level":"info"}`)
		succeed(client, server, "logging/setLevel", `{"level":"debug"}`)
		succeed(client, server, "resources/subscribe", `{"uri":"a"}`)
		succeed(client, server, "resources/subscribe", `{"uri":"b"}`)
		succeed(client, server, "resources/unsubscribe", `{"uri":"a"}`)
		client.pass(server, request("1", "tools/call", "{}"))
		server.quit()
		client.expectError("1", CodeUnavailable, "code 1")
		client.send(request("2", "tools/call", "{}"), request("3", "tools/call", "{}"), cancel("3"))

		server = <-servers
		server.expectReplay("initialize", `{"x": 1}`)
		server.expect(initialized)
		server.expectReplay("logging/setLevel", `{"level":"debug"}`)
		server.expectReplay("resources/subscribe", `{"uri":"b"}`)
		server.expect(request("2", "tools/call", "{}"))
		server.pass(client, result("2", "{}"))
		server.expectNothing()
	})
	bubble(t, "keeps the servers' requests apart", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{MaxRestarts: 1})
		server := <-servers
		shakeHands(client, server)
		server.pass(client, request("0", "roots/list", "{}"))
		server.quit()
		server = <-servers
		server.expectMethod("initialize")
		server.send(request("0", "ping", "{}"))
		id := client.expectMethod("ping")
		server.send(cancel("0"))
		client.expect(cancel(id))
		client.send(result("0", `"old"`), result(id, `"new"`))
		server.expect(result("0", `"new"`))
	})
	bubble(t, "backs off and gives up", func(t *testing.T) {
		dials, began := 0, time.Now()
		near, far := connect(errExited)
		end, _ := Supervise(func() (Transport, error) {
			if dials++; dials > 1 {
				return nil, errors.New("no such file")
			}
			return near, nil
		}, SuperviseOptions{MaxRestarts: 3, Backoff: time.Second})
		client := play(t, end)
		play(t, far).quit()
		client.send(request("1", "a", "{}"))
		client.expectError("1", CodeUnavailable, "no such file")
		if err := client.expectEnd(); !strings.Contains(err.Error(), "no such file") || dials != 4 || time.Since(began) != 7*time.Second || end.Write(nil) == nil {
			t.Errorf("%v after %d dials in %s", err, dials, time.Since(began))
		}
	})
	bubble(t, "forgets old crashes", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{MaxRestarts: 1, CheckInterval: -1})
		for range 3 {
			server := <-servers
			succeed(client, server, "tools/list", modern)
			time.Sleep(6 * time.Minute)
			server.quit()
		}
		(<-servers).quit()
		if err := client.expectEnd(); !errors.Is(err, errExited) {
			t.Error(err)
		}
	})
	bubble(t, "is free after an exit on discover", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{})
		server := <-servers
		client.pass(server, request("1", "server/discover", modern))
		server.quit()
		client.expectError("1", CodeMethodNotFound, "")
		shakeHands(client, <-servers)
	})
}

func TestHealth(t *testing.T) {
	bubble(t, "legacy", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{MaxRestarts: 1})
		server := <-servers
		time.Sleep(time.Hour)
		shakeHands(client, server)
		client.pass(server, request("1", "tools/call", "{}"))
		time.Sleep(time.Hour + time.Second)
		server.expectNothing()
		server.pass(client, result("1", "{}"))

		server.send(result(server.expectMethod("ping"), "{}"))
		server.send(string(ErrorFrame([]byte(server.expectMethod("ping")), CodeMethodNotFound, "no")))
		server.expectMethod("ping")
		// The call is not lost on a server that may be dead.
		client.send(request("2", "tools/call", "{}"))
		_ = server.expectEnd()
		server = <-servers
		server.expectReplay("initialize", `{"x": 1}`)
		server.expect(initialized, request("2", "tools/call", "{}"))
		client.expectNothing()
	})
	bubble(t, "modern", func(t *testing.T) {
		client, servers := supervised(t, SuperviseOptions{})
		server := <-servers
		succeed(client, server, "tools/list", modern)
		client.pass(server, request("1", "subscriptions/listen", modern))
		server.expectReplay("server/discover", modern)
		client.expectError("1", CodeUnavailable, "health check")
	})
	bubble(t, "a client that does not read is not the server's fault", func(t *testing.T) {
		near, far := connect(errExited)
		end, _ := Supervise(func() (Transport, error) { return near, nil }, SuperviseOptions{})
		defer end.Close()
		server := play(t, far)
		_ = end.Write([]byte(request("1", "tools/list", modern)))
		server.send(result(server.expectMethod("tools/list"), "{}"))
		server.send(result(server.expectMethod("server/discover"), "{}"))
		time.Sleep(time.Hour)
		play(t, end).expect(result("1", "{}"))
		server.expectMethod("server/discover")
	})
}
