package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

// process is a server in memory. serve returns the member that answers a request, or "" for silence.
type process struct {
	in, out chan []byte
	ended   chan struct{}
	once    sync.Once
	// spoilt is for serve to keep.
	spoilt bool
}

type serve func(p *process, m mcp.Message) string

func (p *process) Read() ([]byte, error) {
	select {
	case frame := <-p.out:
		return frame, nil
	case <-p.ended:
		return nil, errors.New("the server exited with code 3")
	}
}

func (p *process) Write(frame []byte) error { p.in <- frame; return nil }
func (p *process) Close() error             { p.once.Do(func() { close(p.ended) }); return nil }

func (p *process) say(frame string) {
	select {
	case p.out <- []byte(frame):
	case <-p.ended:
	}
}

// connect opens a server that takes a while to start. A process that is left running fails the test's bubble.
func connect(t *testing.T, delay time.Duration, f serve) (c *Client, dials int, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c, err = Connect(ctx, func() (mcp.Transport, error) {
		dials++
		p := &process{in: make(chan []byte, 16), out: make(chan []byte), ended: make(chan struct{})}
		go func() {
			for time.Sleep(delay); ; {
				select {
				case <-p.ended:
					return
				case frame := <-p.in:
					m, _ := mcp.Peek(frame)
					if member := f(p, m); member != "" && m.IsRequest() {
						p.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, m.ID, member))
					}
				}
			}
		}()
		return p, nil
	}, "1.0")
	if err == nil {
		t.Cleanup(func() { _ = c.Close() })
	}
	return c, dials, err
}

const (
	unknown = `"error":{"code":-32601,"message":"no such method"}`
	hello   = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{}},"serverInfo":{"name":"old"}}`
	oneTool = `"result":{"tools":[{"name":"a", "max":9007199254740993}]}`
)

// legacy returns a legacy server that leaves one method to f.
func legacy(method string, f serve) serve {
	return func(p *process, m mcp.Message) string {
		switch {
		case m.Method == method:
			return f(p, m)
		case m.Method == initialize && p.spoilt:
			return `"error":{"code":-32603,"message":"duplicate initialize"}`
		case m.Method == initialize:
			return hello
		case m.Method == "tools/list":
			return oneTool
		}
		return unknown
	}
}

func always(member string) serve { return func(*process, mcp.Message) string { return member } }

func modern(_ *process, m mcp.Message) string {
	switch {
	case mcp.Text(mcp.Field(m.Params, "_meta", mcp.MetaPrefix+"protocolVersion")) != Modern:
		return `"error":{"code":-32602,"message":"no revision"}`
	case m.Method == discover:
		return `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	case m.Method == "tools/call":
		return `"result":{"resultType":"input_required","requestState":"x"}`
	}
	return oneTool
}

// The clock in these tests is synctest's, so the times are the protocol's waits and not the machine's speed.
func TestOpening(t *testing.T) {
	const old, slow = "2025-06-18", 20 * time.Second
	exits := func(p *process, _ mcp.Message) string { _ = p.Close(); return "" }
	for name, c := range map[string]struct {
		serve       serve
		delay, took time.Duration
		dials       int
		want        string
	}{
		"legacy":       {legacy("", nil), 0, 0, 1, old},
		"slow legacy":  {legacy("", nil), slow, slow, 1, old},
		"modern":       {modern, 0, 0, 1, Modern},
		"slow modern":  {modern, slow, slow, 1, Modern},
		"ignores":      {legacy(discover, always("")), 0, patience + overtaking, 1, old},
		"slow ignores": {legacy(discover, always("")), slow, slow + overtaking, 1, old},
		"exits":        {legacy(discover, exits), 0, 0, 2, old},
		"lists legacy": {legacy(discover, always(`"result":{"supportedVersions":["2025-06-18"]}`)), 0, 0, 1, old},
		"bad version":  {legacy(discover, always(`"error":{"code":-32022,"data":{"supported":["2025-06-18"]}}`)), 0, 0, 1, old},
		"used up":      {legacy(discover, func(p *process, _ mcp.Message) string { p.spoilt = true; return unknown }), 0, 0, 2, old},
		"wedged":       {legacy(discover, func(p *process, _ mcp.Message) string { <-p.ended; return "" }), 0, 30 * time.Second, 2, old},
		"no id": {legacy(discover, func(p *process, _ mcp.Message) string {
			p.say(`{"id":null,` + unknown + `}`)
			return ""
		}), 0, 0, 1, old},
		"future":      {always(`"error":{"code":-32022,"data":{"supported":["2031-01-01"]}}`), 0, 0, 1, "only revision 2031-01-01"},
		"needs login": {always(`"error":{"code":-31003,"message":"log in"}`), 0, 0, 1, "log in"},
		"crashes":     {exits, 0, 0, 2, "exited with code 3"},
		"not MCP":     {always(`"result":{}`), 0, 0, 1, "names no revision"},
		"hangs":       {always(""), 0, time.Minute, 2, "deadline exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				client, dials, err := connect(t, c.delay, c.serve)
				got := fmt.Sprint(err)
				if err == nil {
					got = client.Protocol
					if tools, err := client.Tools(t.Context()); err != nil || len(tools) != 1 || string(tools[0]) != `{"name":"a", "max":9007199254740993}` {
						t.Errorf("tools are %s, %v", tools, err)
					}
				}
				if took := time.Since(began); !strings.Contains(got, c.want) || dials != c.dials || took != c.took {
					t.Errorf("got %q after %d dials and %v, want %q, %d, %v", got, dials, took, c.want, c.dials, c.took)
				}
			})
		})
	}
}

func TestPages(t *testing.T) {
	for want, next := range map[string]func(cursor string) string{
		"3 <nil>":   func(cursor string) string { return map[string]string{``: `""`, `""`: `"b"`, `"b"`: `null`}[cursor] },
		"in a loop": func(string) string { return `"same"` },
		"not ended after 10000": func(cursor string) string {
			var n int
			_, _ = fmt.Sscanf(cursor, `"%d"`, &n)
			return fmt.Sprintf(`"%d"`, n+1)
		},
	} {
		client, _, err := connect(t, 0, legacy("tools/list", func(_ *process, m mcp.Message) string {
			return `"result":{"tools":[{}],"nextCursor":` + next(string(mcp.Field(m.Params, "cursor"))) + `}`
		}))
		if err != nil {
			t.Fatal(err)
		}
		if tools, err := client.Tools(t.Context()); !strings.Contains(fmt.Sprint(len(tools), err), want) {
			t.Errorf("got %d tools and %v, want %s", len(tools), err, want)
		}
	}
}

func TestListsThatAreNotThere(t *testing.T) {
	client, _, _ := connect(t, 0, legacy("", nil))
	for _, list := range []func(context.Context) ([]json.RawMessage, error){client.Prompts, client.Templates} {
		if items, err := list(t.Context()); err != nil || len(items) != 0 {
			t.Errorf("got %s, %v", items, err)
		}
	}
	if _, err := client.Resources(t.Context()); Code(err) != mcp.CodeMethodNotFound {
		t.Errorf("an advertised list gave %v", err)
	}
}

func TestServerRequests(t *testing.T) {
	client, _, _ := connect(t, 0, legacy("tools/call", func(p *process, _ mcp.Message) string {
		p.say(`[{"id":0,"method":"roots/list"},{"id":"p","method":"ping"}]`)
		p.say(`{"id":3,"method":"sampling/createMessage"}`)
		return fmt.Sprintf(`"result":[%s,%s,%s]`, <-p.in, <-p.in, <-p.in)
	}))
	const want = `[{"jsonrpc":"2.0","id":0,"result":{"roots":[]}},{"jsonrpc":"2.0","id":"p","result":{}},` +
		`{"jsonrpc":"2.0","id":3,"error":{"code":-32601,"message":"method not found"}}]`
	if result, err := client.Call(t.Context(), "a", nil); string(result) != want {
		t.Errorf("got %s, %v", result, err)
	}
}

func TestInputRequired(t *testing.T) {
	client, _, _ := connect(t, 0, modern)
	if _, err := client.Call(t.Context(), "a", nil); !errors.Is(err, ErrInputRequired) {
		t.Errorf("got %v", err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause, told := errors.New("enough"), make(chan []byte, 1)
	client, _, _ := connect(t, 0, legacy("tools/call", func(p *process, _ mcp.Message) string {
		cancel(cause)
		told <- <-p.in
		return ""
	}))
	if _, err := client.Call(ctx, "a", nil); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
	if m, _ := mcp.Peek(<-told); m.Method != "notifications/cancelled" {
		t.Errorf("the server got %+v", m)
	}
}
