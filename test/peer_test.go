package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// entry is a stdio server as Claude Code's files have it.
type entry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// launcherEntry reads an entry of .mcp.json, which has to start the launcher.
func (p *project) launcherEntry(name string) entry {
	p.t.Helper()
	var file struct{ MCPServers map[string]entry }
	must(p.t, json.Unmarshal([]byte(read(p.t, p.path(".mcp.json"))), &file))
	e := file.MCPServers[name]
	contains(p.t, e.Command+" "+strings.Join(e.Args, " "), "mcpform run ")
	return e
}

// putOnPath lets the machine find programs by name, as project entries expect of mcpform.
func (m *machine) putOnPath(programs ...string) {
	for _, program := range programs {
		m.env["PATH"] = filepath.Dir(program) + string(os.PathListSeparator) + m.env["PATH"]
	}
}

// setSecret stores a secret, given on standard input.
func (p *project) setSecret(name, value string) {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	feed(p.t, p.command(program, "secret", "set", name), value+"\n")
}

// feed runs a program on some input, and requires that it succeeds.
func feed(t tester, cmd *exec.Cmd, input string) {
	t.Helper()
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// peer plays a client of one server. It shares no code with the launcher.
type peer struct {
	*process
	in     io.WriteCloser
	out    *bufio.Reader
	lastID int
}

// open starts a launcher entry as it is written, and shakes hands.
func (p *project) open(name string) *peer {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	e := p.launcherEntry(name)
	return newPeer(p.t, p.command(program, e.Args...), e.Env)
}

func newPeer(t tester, cmd *exec.Cmd, env map[string]string) *peer {
	t.Helper()
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	in, err := cmd.StdinPipe()
	must(t, err)
	// Wait would close a StdoutPipe before its last answer is read.
	out, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = out.Close() })
	c := &peer{process: &process{t: t, cmd: cmd, ended: make(chan struct{})}, in: in, out: bufio.NewReader(out)}
	cmd.Stdout, cmd.Stderr = writer, &c.stderr
	must(t, cmd.Start())
	must(t, writer.Close())
	go func() {
		_ = cmd.Wait() // The exit code says enough.
		close(c.ended)
	}()
	t.Cleanup(func() { _ = in.Close(); c.wait() })
	c.send(c.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`))
	same(t, "error of the handshake", "", c.receive().Error.Message)
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n")
	return c
}

// request returns the line of the next request.
func (c *peer) request(method, params string) string {
	c.lastID++
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)
}

// callLine returns the line that calls a tool, with arguments in JSON.
func (c *peer) callLine(tool, arguments string) string {
	return c.request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

func (c *peer) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c.in, text)
	c.alive(err)
}

// alive ends the test after a broken pipe, with the launcher's last words.
func (c *peer) alive(err error) {
	c.t.Helper()
	if err != nil {
		c.kill()
		c.t.Fatalf("%s: %v (%s)\n%s", c.cmd, err, c.cmd.ProcessState, &c.stderr)
	}
}

// answer is what comes back for a request.
type answer struct {
	ID     int
	Method string
	Error  struct{ Message string }
	Result struct {
		Content []struct{ Text string }
		IsError bool
	}
}

// receive returns the next answer, which has to be for the last request.
func (c *peer) receive() answer {
	c.t.Helper()
	for {
		line, err := c.out.ReadBytes('\n')
		c.alive(err)
		var a answer
		if err := json.Unmarshal(line, &a); err != nil || a.Method == "" && a.ID != c.lastID {
			c.t.Fatalf("not an answer to request %d (%v): %.500s", c.lastID, err, line)
		}
		if a.Method == "" {
			return a
		}
	}
}

func (c *peer) try(tool, arguments string) answer {
	c.t.Helper()
	c.send(c.callLine(tool, arguments))
	return c.receive()
}

// call returns the text of a call that has to succeed.
func (c *peer) call(tool, arguments string) string {
	c.t.Helper()
	return c.text(c.try(tool, arguments))
}

func (c *peer) text(a answer) string {
	c.t.Helper()
	if a.Result.IsError || len(a.Result.Content) == 0 {
		c.t.Fatalf("the call failed: %+.500v", a)
	}
	return a.Result.Content[0].Text
}

// echoes requires that a message, which needs no escapes, comes back as it went.
func (c *peer) echoes(message string) {
	c.t.Helper()
	if got := c.call("echo", `{"message":"`+message+`"}`); got != message {
		c.t.Fatalf("sent %d bytes, %.40q, and got %d others, %.40q", len(message), message, len(got), got)
	}
}

// leave ends the input, and requires a clean exit.
func (c *peer) leave() {
	c.t.Helper()
	must(c.t, c.in.Close())
	c.exits(0)
}
