package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/mcpform/mcpform/internal/fixture"
)

const (
	modernMeta  = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	legacyHello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
)

// listening is a proxy with --listen, as its first lines describe it.
type listening struct {
	*process
	url, token string
}

// listen starts a proxy on a free port.
func (p *project) listen(args ...string) *listening {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	said, err := os.CreateTemp(p.env["TMPDIR"], "listen")
	must(p.t, err)
	defer said.Close()
	l := &listening{process: &process{t: p.t, cmd: p.command(program, append([]string{"proxy", "--listen", "0"}, args...)...), ended: make(chan struct{})}}
	l.cmd.Stderr = said
	must(p.t, l.cmd.Start())
	go func() {
		_ = l.cmd.Wait() // The exit code says enough.
		close(l.ended)
	}()
	p.t.Cleanup(l.kill)
	lines := regexp.MustCompile(`Listening at (http://127.0.0.1:\d+)/mcp.*\n.*?(?:Bearer (\S+))?\n`)
	waitFor(p.t, "the proxy to listen", func() bool { return !l.running() || lines.MatchString(read(p.t, said.Name())) })
	found := lines.FindStringSubmatch(read(p.t, said.Name()))
	if found == nil {
		p.t.Fatalf("the proxy said: %s", read(p.t, said.Name()))
	}
	l.url, l.token = found[1], found[2]
	return l
}

// caller is a client of a listener, with a connection of its own. It shares no code with the proxy.
type caller struct {
	*listening
	client            *http.Client
	modern            bool
	session, endpoint string
	events            *bufio.Reader
}

// connect opens a client of "http" or "sse", and shakes hands if its generation does.
func (l *listening) connect(transport string, modern bool) (*caller, error) {
	c := &caller{listening: l, client: &http.Client{Transport: &http.Transport{}, Timeout: patience}, modern: modern, endpoint: "/mcp"}
	if transport == "sse" {
		response, err := c.do(http.MethodGet, "/sse", "") //nolint:bodyclose // The stream ends with the proxy.
		if err != nil {
			return nil, err
		}
		c.events = bufio.NewReader(response.Body)
		if c.endpoint, err = nextData(c.events); err != nil {
			return nil, err
		}
	}
	if modern {
		return c, nil
	}
	_, err := c.exchange(legacyHello)
	if err == nil {
		_, err = c.exchange(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return c, err
}

func (c *caller) do(method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if c.session != "" {
		request.Header.Set("Mcp-Session-Id", c.session)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.client.Do(request)
}

func nextData(events *bufio.Reader) (string, error) {
	for {
		line, err := events.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
			return strings.TrimSuffix(data, "\n"), err
		}
	}
}

// exchange posts a frame, and returns its answer if it has an id.
func (c *caller) exchange(frame string, headers ...string) (string, error) {
	response, err := c.do(http.MethodPost, c.endpoint, frame, headers...)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if id := response.Header.Get("Mcp-Session-Id"); id != "" {
		c.session = id
	}
	body, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode/100 != 2:
		return "", fmt.Errorf("%s: %s", response.Status, body)
	case c.events != nil && strings.Contains(frame, `"id"`):
		return nextData(c.events)
	}
	return string(body), err
}

// call returns the text of a tool's result, which has to come under the id as it was written.
func (c *caller) call(id, tool, arguments string) (string, error) {
	var headers []string
	if c.modern {
		arguments, headers = arguments+","+modernMeta, []string{"Mcp-Protocol-Version", fixture.Modern, "Mcp-Method", "tools/call", "Mcp-Name", tool}
	}
	body, err := c.exchange(`{"jsonrpc":"2.0","id":`+id+`,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`, headers...)
	if err != nil {
		return "", err
	}
	var a struct {
		ID     json.RawMessage
		Result struct{ Content []struct{ Text string } }
	}
	if json.Unmarshal([]byte(body), &a) != nil || string(a.ID) != id || len(a.Result.Content) != 1 {
		return "", fmt.Errorf("not a result for %s: %.300s", id, body)
	}
	return a.Result.Content[0].Text, nil
}

func (c *caller) echoes(id, message string) error {
	got, err := c.call(id, "echo", `{"message":"`+message+`"}`)
	if err == nil && got != message {
		err = fmt.Errorf("sent %.40q, and got %.40q", message, got)
	}
	return err
}

// fixtureBehind returns the arguments that put the fixture behind a proxy, over "stdio", "http" or "sse".
func (p *project) fixtureBehind(transport string, modern bool) []string {
	p.t.Helper()
	program, err := fixtureServer()
	must(p.t, err)
	generation := fmt.Sprint("-modern=", modern)
	if transport == "stdio" {
		return []string{"--", program, generation}
	}
	p.start(program, generation, "-"+transport, p.path("url"))
	waitFor(p.t, "the fixture to listen", func() bool { return read(p.t, p.path("url")) != "" })
	return []string{"--url", read(p.t, p.path("url")), "--transport", transport}
}

func TestProxyPairsEveryTransport(t *testing.T) {
	transports := []string{"stdio", "http", "sse"}
	for _, modern := range []bool{false, true} {
		for _, client := range transports {
			for _, server := range transports {
				t.Run(fmt.Sprintf("%s to %s, modern %t", client, server, modern), func(t *testing.T) {
					p := newMachine(t).newProject("shop")
					args := p.fixtureBehind(server, modern)
					if client == "stdio" {
						p.pipesThrough(args, modern)
						return
					}
					c, err := p.listen(args...).connect(client, modern)
					must(t, err)
					for _, id := range []string{`1`, `"1"`, `9007199254740993`} {
						must(t, c.echoes(id, wide))
					}
					must(t, c.echoes("2", strings.Repeat("x", 3<<20)))
				})
			}
		}
	}
}

// pipesThrough calls a tool through a proxy on stdio.
func (p *project) pipesThrough(args []string, modern bool) {
	p.t.Helper()
	program, err := binary()
	must(p.t, err)
	opening, meta := legacyHello+"\n", ""
	if modern {
		opening, meta = "", ","+modernMeta
	}
	cmd := p.command(program, append([]string{"proxy"}, args...)...)
	cmd.Stdin = strings.NewReader(opening + `{"jsonrpc":"2.0","id":"1","method":"tools/call","params":{"name":"echo","arguments":{"message":"through"}` + meta + "}}\n")
	out, err := cmd.Output()
	must(p.t, err)
	contains(p.t, string(out), `"id":"1","result"`, `"text":"through"`)
}

func TestManyClientsWithTheSameIDsGetTheirOwnReplies(t *testing.T) {
	const clients, calls = 200, 100
	for _, route := range []struct {
		client, server string
		modern         bool
	}{{"http", "stdio", true}, {"http", "http", true}, {"http", "stdio", false}, {"sse", "http", false}} {
		t.Run(fmt.Sprintf("%s to %s, modern %t", route.client, route.server, route.modern), func(t *testing.T) {
			p := newMachine(t).newProject("shop")
			l := p.listen(append([]string{"--max-servers", fmt.Sprint(clients)}, p.fixtureBehind(route.server, route.modern)...)...)
			var running sync.WaitGroup
			for client := range clients {
				running.Go(func() {
					c, err := l.connect(route.client, route.modern)
					for id := 1; id <= calls && err == nil; id++ {
						err = c.echoes(fmt.Sprint(id), fmt.Sprintf("call %d of client %d", id, client))
					}
					if err != nil {
						t.Errorf("client %d: %v", client, err)
					}
				})
			}
			running.Wait()
		})
	}
}

func TestListenerWantsItsToken(t *testing.T) {
	p := newMachine(t).newProject("shop")
	server := p.fixtureBehind("stdio", true)
	made := p.listen(server...)
	p.env["MCPFORM_TOKEN"] = "chosen-token"
	chosen := p.listen(server...)
	same(t, "the token printed, though the user chose it", "", chosen.token)
	for l, token := range map[*listening]string{made: made.token, chosen: "chosen-token"} {
		c, err := l.connect("http", true)
		must(t, err)
		for _, l.token = range []string{"", token + "x"} {
			contains(t, fmt.Sprint(c.echoes("1", "hi")), "401")
		}
		l.token = token
		must(t, c.echoes("1", "hi"))
		seen, err := c.call("1", "env", `{"name":"MCPFORM_TOKEN"}`)
		must(t, err)
		same(t, "what the server sees", "MCPFORM_TOKEN is not set", seen)
	}
	for args, phrase := range map[string]string{
		"--listen 0.0.0.0:0 --no-auth": "loopback only", "--no-auth": "go with --listen", "--listen here": "not an address",
		"--listen 0 --max-servers 0": "from 1 up", "--listen " + strings.TrimPrefix(made.url, "http://"): "cannot listen",
	} {
		p.mcpform(append(strings.Fields("proxy "+args), server...)...).fails(phrase)
	}
}
