package test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const hiddenValue = "MARKER-0123456789"

// intercepting connects to the fixture, which knows a secret, through a proxy.
func intercepting(p *project, flags ...string) *peer {
	p.t.Helper()
	server, err := fixtureServer()
	must(p.t, err)
	program, _ := binary()
	args := append(append([]string{"proxy"}, flags...), "--", server)
	return newPeer(p.t, p.command(program, args...), map[string]string{"SHOP_TOKEN": hiddenValue})
}

// awaitHeld waits until so many messages are held, and returns their ids.
func (p *project) awaitHeld(n int) (ids []string) {
	p.t.Helper()
	var held struct{ Messages []struct{ ID string } }
	waitFor(p.t, fmt.Sprint(n, " held messages"), func() bool {
		must(p.t, json.Unmarshal([]byte(p.mcpform("traffic", "held", "--json").exits(0)), &held))
		return len(held.Messages) == n
	})
	for _, m := range held.Messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func (p *project) modifyHeld(id, edit string) *process {
	write(p.t, p.path("edit.json"), edit)
	return p.mcpform("traffic", "modify", id, "--file", "edit.json")
}

func TestHeldMessagesAreForwardedModifiedAndDropped(t *testing.T) {
	p := newMachine(t).newProject("shop")
	p.env["XDG_STATE_HOME"] = filepath.Join(p.home, strings.Repeat("long", 30))
	c := intercepting(p, "--intercept", "--tool", "echo")
	c.call("pid", "{}")
	p.mcpform("traffic", "held", "--wait", "10ms").fails("no message was held")

	c.send(c.callLine("echo", `{"message":"one `+hiddenValue+`"}`))
	lacks(t, p.mcpform("traffic", "held", "--wait", "1m").exits(0), "MARKER")
	id := p.awaitHeld(1)[0]
	shown := p.mcpform("traffic", "held", id).exits(0)
	contains(t, shown, "one {{mcpform:env:SHOP_TOKEN}}")
	p.modifyHeld(id, "{\n,").fails("not JSON: line 2", "still held")
	p.modifyHeld(id, strings.Replace(shown, `"2.0"`, `"1.0"`, 1)).fails("not JSON-RPC")
	p.modifyHeld(id, strings.Replace(shown, `"id": 3`, `"id": "3"`, 1)).fails("a request with the id 3")
	p.modifyHeld(id, strings.Replace(shown, "SHOP_TOKEN", "OTHER", 1)).fails("did not have the secret")
	p.modifyHeld(id, "\ufeff"+strings.ReplaceAll(strings.Replace(shown, "one", "two", 1), "\n", "\r\n")).exits(0)
	p.mcpform("traffic", "forward", id).fails("is held")
	p.mcpform("traffic", "forward", p.awaitHeld(1)[0]).exits(0) // The answer matches by its request.
	same(t, "the answer", "two "+hiddenValue, c.text(c.receive()))

	c.send(c.callLine("echo", `{"message":"dropped"}`))
	id = p.awaitHeld(1)[0]
	contains(t, p.mcpform("traffic", "drop", id, "--json").exits(0), `"dropped": [`, `"`+id+`"`)
	contains(t, c.receive().Error.Message, "dropped at the proxy")

	// A cancelled request gets no answer, which the next receive would refuse.
	c.send(c.callLine("echo", `{"message":"cancelled"}`))
	p.awaitHeld(1)
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", c.lastID))
	p.awaitHeld(0)

	p.mcpform("traffic", "intercept", "nobody").fails(`no proxy "nobody"`)
	contains(t, p.mcpform("traffic", "intercept", "--direction", "server_to_client").exits(0), "holding everything to the client")
	c.send(c.callLine("echo", `{"message":"late"}`))
	contains(t, p.mcpform("traffic", "passthrough").exits(0)+p.mcpform("traffic", "held").exits(0), "Nothing is held", "passthrough")
	same(t, "the answer", "late", c.text(c.receive()))
	c.leave()
	export := p.mcpform("traffic", "export", "last").exits(0)
	contains(t, export, "one {{mcpform:env:SHOP_TOKEN}}", "two {{mcpform:env:SHOP_TOKEN}}")
	lacks(t, export, "MARKER")
}

func TestSocketOfKilledProxyIsRemoved(t *testing.T) {
	p := newMachine(t).newProject("shop")
	path := p.state("proxies/bcd.sock")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	must(t, err)
	listener.SetUnlinkOnClose(false)
	must(t, listener.Close())
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	contains(t, p.mcpform("traffic", "held").exits(0), "no proxy is running")
	_, err = os.Lstat(path)
	same(t, "the socket is gone", true, os.IsNotExist(err))
}

func TestWatchInTmux(t *testing.T) {
	if _, err := exec.LookPath("tmux"); runtime.GOOS == "windows" {
		t.Skip("there is no tmux for Windows")
	} else if err != nil {
		unavailable(t, "tmux is not installed")
	}
	program, err := binary()
	must(t, err)
	p := newMachine(t).newProject("shop")
	p.putOnPath(program)
	write(t, p.path("editor"), `read word; sed "s/before/$word/" "$1" > edited; cat edited > "$1"`)
	p.env["EDITOR"], p.env["SHELL"], p.env["LC_ALL"] = "echo Editing; sh editor", "/bin/sh", "C.UTF-8"
	tmux := func(args ...string) string {
		t.Helper()
		return p.start("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(p.root, "tmux")}, args...)...).exits(0)
	}
	sees := func(phrase string) (screen string) {
		t.Helper()
		defer func() { t.Logf("%s:\n%s", phrase, screen) }()
		waitFor(t, phrase, func() bool {
			screen = tmux("capture-pane", "-p")
			return strings.Contains(screen, phrase)
		})
		return screen
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", `was=$(stty -g); mcpform traffic watch && test "$was" = "$(stty -g)" && echo Restored; read line`)
	t.Cleanup(func() { tmux("kill-server") })
	sees("Waiting for a proxy")
	c := intercepting(p)
	c.call("echo", `{"message":"`+"\u009b2J \u202e 日本語 "+hiddenValue+`"}`)
	screen := sees("result, passed")
	contains(t, screen, "initialize")
	contains(t, sees(`\u009b2J \u202e`), "日本語")
	lacks(t, screen, "MARKER")

	tmux("send-keys", "h")
	sees("fixture: holding everything")
	c.send(c.callLine("echo", `{"message":"before"}`))
	sees("request, held")
	tmux("send-keys", "e")
	sees("Editing")
	tmux("send-keys", "after", "Enter")
	sees("result, held")
	tmux("send-keys", "f")
	same(t, "the answer", "after", c.text(c.receive()))

	c.send(c.callLine("pid", "{}"))
	sees("request, held")
	tmux("send-keys", "d")
	contains(t, c.receive().Error.Message, "dropped")

	tmux("resize-window", "-x", "120", "-y", "30")
	tmux("send-keys", "/", "modified", "Enter")
	lacks(t, sees("Filter: modified (1 of"), "initialize")
	tmux("send-keys", "?")
	sees("scroll the detail")
	tmux("send-keys", "q")
	contains(t, sees("Restored"), "is still holding everything")
	same(t, "the alternate screen and the cursor", "0 1\n", tmux("display", "-p", "#{alternate_on} #{cursor_flag}"))
}
