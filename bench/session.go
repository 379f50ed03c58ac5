package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/mcpform/mcpform/internal/fixture"
)

// object is a JSON object.
type object = map[string]any

// A session is the least of an MCP client. It shares no code with any tool that is timed.
type session struct {
	// send delivers one message, and returns the answer if one is due.
	send     func(message []byte, answered bool) ([]byte, error)
	lastID   int
	answered time.Time     // when the last answer arrived
	took     time.Duration // the last round trip, without encoding and decoding
}

// request sends a request, and decodes its result.
func (s *session) request(method string, params, result any) error {
	s.lastID++
	message, err := json.Marshal(object{"jsonrpc": "2.0", "id": s.lastID, "method": method, "params": params})
	if err != nil {
		return err
	}
	message = append(message, '\n')
	start := time.Now()
	data, err := s.send(message, true)
	s.answered = time.Now()
	s.took = s.answered.Sub(start)
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	var answer struct {
		ID     int
		Result json.RawMessage
	}
	if json.Unmarshal(data, &answer) != nil || answer.ID != s.lastID || answer.Result == nil {
		return fmt.Errorf("%s: the answer is %.300q", method, data)
	}
	return json.Unmarshal(answer.Result, result)
}

// initialize makes the handshake.
func (s *session) initialize() error {
	var result struct{ ProtocolVersion string }
	params := object{"protocolVersion": fixture.Legacy, "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}}
	if err := s.request("initialize", params, &result); err != nil {
		return err
	}
	if result.ProtocolVersion != fixture.Legacy {
		return fmt.Errorf("protocol %q, want %s", result.ProtocolVersion, fixture.Legacy)
	}
	_, err := s.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"), false)
	return err
}

// errToolFailed is a tool's own report of failure, as opposed to a broken session.
var errToolFailed = errors.New("the tool failed")

// call returns the text that a tool gives.
func (s *session) call(name string, arguments object) (string, error) {
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	switch err := s.request("tools/call", object{"name": name, "arguments": arguments}, &result); {
	case err != nil:
		return "", err
	case len(result.Content) != 1:
		return "", fmt.Errorf("%s gave %d items, want 1", name, len(result.Content))
	case result.IsError:
		return "", fmt.Errorf("%s: %w: %.300s", name, errToolFailed, result.Content[0].Text)
	}
	return result.Content[0].Text, nil
}

// expect confirms that a tool gives exactly some text.
func (s *session) expect(name string, arguments object, want string) error {
	got, err := s.call(name, arguments)
	if err == nil && got != want {
		err = fmt.Errorf("%s gave %.100q (%d bytes), want %.100q (%d bytes)", name, got, len(got), want, len(want))
	}
	return err
}

// dial opens a session over streamable HTTP, on a connection that stays open.
func dial(ctx context.Context, url string) (*session, error) {
	var id string
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}
	s := &session{send: func(message []byte, _ bool) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		request.Header.Set("Authorization", "Bearer "+token)
		if id != "" {
			request.Header.Set("Mcp-Session-Id", id)
			request.Header.Set("Mcp-Protocol-Version", fixture.Legacy)
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if id == "" {
			id = response.Header.Get("Mcp-Session-Id")
		}
		body, err := io.ReadAll(response.Body)
		if last := bytes.LastIndex(body, []byte("data: {")); last >= 0 && response.Header.Get("Content-Type") != "application/json" {
			body, _, _ = bytes.Cut(body[last+len("data: "):], []byte("\n"))
		}
		return body, err
	}}
	return s, s.initialize()
}

// An entry says how a client starts a stdio server.
type entry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// A child is a session with a process, over its standard input and output.
type child struct {
	session
	pid     int
	startup time.Duration // from the spawn to the answer to initialize
	stop    func()        // ends the process, and waits for it
}

// spawn starts an entry in the project folder, and makes the handshake.
func (s *sandbox) spawn(ctx context.Context, e entry) (*child, error) {
	output, err := os.Create(s.path("output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(ctx, jobTimeout)
	cmd := exec.CommandContext(ctx, e.Command, e.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.path("project"), s.env(), output
	for name, value := range e.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	// As a client does: close the input, and kill only a process that stays.
	cmd.Cancel, cmd.WaitDelay = func() error { return in.Close() }, 2*time.Second
	start := time.Now()
	if err = errors.Join(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	c := &child{pid: cmd.Process.Pid}
	// Wait closes the pipes, which ends a read that hangs.
	ended := make(chan struct{})
	context.AfterFunc(ctx, func() { _ = cmd.Wait(); close(ended) })
	c.stop = func() { cancel(); <-ended }
	lines := bufio.NewReader(out)
	c.send = func(message []byte, answered bool) ([]byte, error) {
		if _, err := in.Write(message); err != nil || !answered {
			return nil, err
		}
		return lines.ReadBytes('\n')
	}
	if err := c.initialize(); err != nil {
		c.stop()
		return nil, fmt.Errorf("%w\n%.1000s", err, s.output())
	}
	c.startup = c.answered.Sub(start)
	return c, nil
}
