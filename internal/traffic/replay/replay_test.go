package replay

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`

// recording reads lines of `> MESSAGE` from the client and `< MESSAGE` from the server. An x after
// the arrow drops one, " was " precedes its original, and a line of dashes starts a connection.
func recording(text string) (messages inMemory) {
	connection := int64(1)
	for line := range strings.Lines(strings.TrimSpace(text)) {
		arrow, rest, ok := strings.Cut(strings.TrimSpace(line), " ")
		if !ok {
			connection++
			continue
		}
		raw, original, modified := strings.Cut(rest, " was ")
		m := &traffic.Message{Sequence: int64(len(messages) + 1), Connection: connection, Direction: traffic.ToClient, Raw: []byte(raw), Dropped: len(arrow) > 1}
		if m.Envelope, _ = mcp.Peek(m.Raw); arrow[0] == '>' {
			m.Direction = traffic.ToServer
		}
		if modified {
			m.Original = []byte(original)
		}
		m.Place.Offset, messages = uint32(len(messages)), append(messages, m)
	}
	return messages
}

type inMemory []*traffic.Message

func (r inMemory) At(p traffic.Place) (*traffic.Message, error) { return r[p.Offset], nil }

func (r inMemory) Messages() iter.Seq2[*traffic.Message, error] {
	return func(yield func(*traffic.Message, error) bool) {
		for i := 0; i < len(r) && yield(r[i], nil); {
			i++
		}
	}
}

// scripted is a server that demands each > of a script, byte for byte and nothing more, and sends each <.
func scripted(t *testing.T, text string) mcp.Dial {
	connections := strings.Split(text, "---")
	return func() (mcp.Transport, error) {
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		done, script := make(chan struct{}), recording(connections[0])
		connections = connections[1:]
		go func() {
			defer close(done)
			lines := bufio.NewScanner(in)
			for _, m := range script {
				if m.Dropped {
					_ = out.Close()
				} else if m.Direction == traffic.ToClient {
					_, _ = fmt.Fprintf(out, "%s\n", m.Raw)
				} else if lines.Scan(); lines.Text() != string(m.Raw) {
					t.Errorf("the server got %s, want %s", lines.Text(), m.Raw)
				}
			}
			for lines.Scan() {
				t.Errorf("the server also got %s", lines.Text())
			}
		}()
		return mcp.NewStream(fromServer, toServer, mcp.StreamOptions{Close: func() error {
			_, _ = toServer.Close(), fromServer.Close()
			<-done
			return nil
		}}), nil
	}
}

func TestReplay(t *testing.T) {
	for _, tt := range []struct {
		name, recorded, live string
		want                 []string
	}{
		{name: "calls in flight together, with ids of both types", recorded: `
			> {"id":1,"method":"a"}
			> {"id":"1","method":"b"}
			< {"id":1,"result":1}
			< {"id":"1","result":2}`, live: `
			> {"id":1,"method":"a"}
			> {"id":"1","method":"b"}
			< {"id":"1","result":2}
			< {"id":1,"result":1}`},
		{name: "the server's requests, in another order and under other ids", recorded: `
			> {"id":1,"method":"a"}
			< {"id":1,"method":"ask","params":{"q":1}}
			> {"id":1,"result":"one"}
			< {"id":2,"method":"ask","params":{"q":2}}
			> {"id":2,"result":"two"}
			< {"id":1,"result":1}`, live: `
			> {"id":1,"method":"a"}
			< {"id":"x","method":"ask","params":{"q":2}}
			> {"id":"x","result":"two"}
			< {"id":"p","method":"ping"}
			> {"jsonrpc":"2.0","id":"p","result":{}}
			< {"id":"y","method":"ask","params":{"q":3}}
			> {"id":"y","result":"one"}
			< {"id":"z","method":"other"}
			> {"jsonrpc":"2.0","id":"z","error":{"code":-32601,"message":"the recording has no answer to this request"}}
			< {"id":1,"result":1}`, want: []string{"other: the server asked for this, and the recording has no answer", "ask: params.q 1 3"}},
		{name: "state and cursors are this run's", recorded: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":{"resultType":"input_required","requestState":"old"}}
			---
			> {"id":1,"method":"a","params":{"requestState":"old","inputResponses":{}}}
			< {"id":1,"result":{"nextCursor":""}}
			> {"id":2,"method":"a","params":{"cursor":""}}
			< {"id":2,"result":{}}`, live: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":{"resultType":"input_required","requestState":"new"}}
			---
			> {"id":1,"method":"a","params":{"requestState":"new","inputResponses":{}}}
			< {"id":1,"result":{"nextCursor":"n"}}
			> {"id":2,"method":"a","params":{"cursor":"n"}}
			< {"id":2,"result":{}}`},
		{name: "a call that needed no input is not made twice", recorded: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":{"resultType":"input_required"}}
			> {"id":2,"method":"a","params":{"inputResponses":{}}}
			< {"id":2,"result":{}}`, live: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":{}}`, want: []string{`a: result.resultType "input_required" `, "a: not sent, since it goes on from an answer that was different"}},
		{name: "subscriptions and cancelled calls are not waited for", recorded: `
			> {"id":1,"method":"subscriptions/listen"}
			< {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":1}}}
			> {"id":2,"method":"a"}
			> {"method":"notifications/cancelled","params":{"requestId":2}}
			< {"id":2,"result":1}
			< {"id":1,"result":{}}`, live: `
			> {"id":1,"method":"subscriptions/listen"}
			< {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":1}}}
			> {"id":2,"method":"a"}
			> {"method":"notifications/cancelled","params":{"requestId":2}}`},
		{name: "interception, as the server saw it", recorded: `
			>x {"id":1,"method":"dropped"}
			< {"id":1,"error":{"code":-31010}}
			> {"id":2,"method":"new"} was {"id":2,"method":"old"}
			< {"id":2,"result":"edited"} was {"id":2,"result":"own"}
			> {"id":3,"method":"a"}
			<x {"id":3,"result":3}
			< {"id":3,"error":{"code":-31010}}`, live: `
			> {"id":2,"method":"new"}
			< {"id":2,"result":"own"}
			> {"id":3,"method":"a"}
			< {"id":3,"result":3}`},
		{name: "a null error beside the result", recorded: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":1,"error":null}`, live: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":2,"error":null}`, want: []string{"a: result 1 2"}},
		{name: "a server that ends", recorded: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":1}
			> {"id":2,"method":"b"}
			< {"id":2,"result":1}`, live: `
			> {"id":1,"method":"a"}
			< {"id":1,"result":1}
			> {"id":2,"method":"b"}
			<x {}`, want: []string{"b: no answer: the server ended"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			same := func(frame []byte) []byte { return frame }
			client, _ := NewClient(recording(tt.recorded))
			report, err := client.Replay(t.Context(), Options{Dial: scripted(t, tt.live), Timeout: 10 * time.Second, Reveal: same, Conceal: same})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range report.Differences {
				got = append(got, d.Method+": "+d.Problem+describe(d.Changes))
			}
			if diff := cmp.Diff(tt.want, got); diff != "" || report.Compared == 0 {
				t.Errorf("%d compared\n%s", report.Compared, diff)
			}
		})
	}
}

func describe(changes []Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %s %s", c.Path, c.Recorded, c.Replayed))
	}
	return strings.Join(lines, "; ")
}

func TestDiff(t *testing.T) {
	for _, tt := range [][4]string{
		{`{"a":1,"b":[100,-0,"\u00e9"]}`, `{"b":[1.0e2,0,"é"],"a":1.0}`, "", ""},
		{`9007199254740993`, `9007199254740992`, "", "result 9007199254740993 9007199254740992"},
		{`{"a":null,"b":1}`, `{"b":"1"}`, "", `result.a null ; result.b 1 "1"`},
		{`{"a":[],"b":null}`, `{"a":{},"b":[]}`, "", `result.a [] {}; result.b null []`},
		{`{"tools":[{"name":"b","x":1}]}`, `{"tools":[{"name":"a"},{"name":"b","x":2}]}`, "", `result.tools[a]  {"name":"a"}; result.tools[b].x 1 2`},
		{`{"text":"{\"at\":1,\"n\":1}"}`, `{"text":"{\"n\":2,\"at\":2}"}`, "at", "result.text.n 1 2"},
		{`{"c":[{"t":1,"u":1}]}`, `{"c":[{"t":2,"u":2}]}`, "result.c[*].t", "result.c[0].u 1 2"},
		{`{"c":[{"t":1}],"t":1}`, `{"c":[{"t":2}],"t":2}`, "result.t", "result.c[0].t 1 2"},
		{`{"c":[{"t":1}],"t":1}`, `{"c":[{"t":2}],"t":2}`, "result.**.t", ""},
		{`{"a.b":1,"c.d":1}`, `{"a.b":2,"c.d":2}`, `result["a.b"]`, `result["c.d"] 1 2`},
		{`{"made_at":{"s":1},"atom":1}`, `{"made_at":{"s":2},"atom":2}`, "*_at", "result.atom 1 2"},
	} {
		var d differ
		if tt[2] != "" {
			p, err := ParsePattern(tt[2])
			if d.ignore = []Pattern{p}; err != nil {
				t.Fatal(err)
			}
		}
		result := func(text string) *message { return &message{Message: mcp.Message{Result: []byte(text)}} }
		if got := describe(d.compare(result(tt[0]), result(tt[1]))); got != tt[3] {
			t.Errorf("%s and %s: got %s, want %s", tt[0], tt[1], got, tt[3])
		}
	}
}

// FuzzPattern demands that the path which a diff prints ignores that difference.
func FuzzPattern(f *testing.F) {
	for _, key := range []string{"a", "", "a.b", `["`, "[0", "a..b", "**"} {
		f.Add(key, false)
	}
	f.Fuzz(func(t *testing.T, key string, element bool) {
		_, _ = ParsePattern(key)
		path := []segment{{"result", false}, {key, element}, {"z", false}}
		if p, err := ParsePattern(spell(path)); err != nil || !p.matches(path) {
			t.Errorf("%s gives %q and error %v", spell(path), p, err)
		}
	})
}

func TestStandIn(t *testing.T) {
	server, _ := NewServer(recording(`
		> {"id":1,"method":"initialize","params":{"clientInfo":{"name":"first"}}}
		< {"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s"}}}
		> {"id":2,"method":"tools/call","params":{"name":"n","_meta":{"progressToken":2}}}
		< {"method":"notifications/progress","params":{"progressToken":2,"progress":1}}
		< {"id":2,"result":{"n":1}}
		< {"method":"notifications/tools/list_changed"}
		> {"id":3,"method":"tools/call","params":{"name":"n","arguments":{}}}
		< {"id":3,"result":{"n":9007199254740993}}
		> {"id":4,"method":"tools/call","params":{"name":"s","arguments":{"a":"key {{mcpform:secret:k}}","b":1}}}
		< {"id":4,"result":{"edited":true}} was {"id":4,"result":{}}`))
	c, _ := server.Dial()
	for _, m := range recording(`
		> {"id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}
		< {"jsonrpc":"2.0","id":0,"result":{"capabilities":{"tools":{}},"protocolVersion":"2025-03-26","serverInfo":{"name":"s"}}}
		> {"id":"a","method":"tools/call","params":{"_meta":{"progressToken":"mine"},"name":"n"}}
		< {"method":"notifications/progress","params":{"progressToken":"mine","progress":1}}
		< {"id":"a","result":{"n":1}}
		< {"method":"notifications/tools/list_changed"}
		> [{"id":1,"method":"tools/call","params":{"name":"n"}},{"id":2,"method":"ping"}]
		< [{"id":1,"result":{"n":9007199254740993}},{"jsonrpc":"2.0","id":2,"result":{}}]
		> {"id":3,"method":"tools/call","params":{"name":"n",` + modern + `}}
		< {"id":3,"result":{"n":9007199254740993,"resultType":"complete"}}
		> {"id":4,"method":"tools/call","params":{"arguments":{"b":1.0,"a":"key hunter2"},"name":"s"}}
		< {"id":4,"result":{"edited":true}}
		> {"id":5,"method":"tools/call","params":{"name":"s","arguments":{"a":"hunter2","b":1}}}
		< {"jsonrpc":"2.0","id":5,"error":{"code":-32602,"message":"the recording has no answer to tools/call s with these params; the nearest request in it differs at params.arguments.a"}}
		> {"id":6,"method":"prompts/list"}
		< {"jsonrpc":"2.0","id":6,"error":{"code":-32601,"message":"the recording has no answer to prompts/list"}}
		> {"id":7,"method":"subscriptions/listen"}
		< {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{},"_meta":{"io.modelcontextprotocol/subscriptionId":7}}}`) {
		if m.Direction == traffic.ToServer {
			_ = c.Write(m.Raw)
		} else if got, _ := c.Read(); string(got) != string(m.Raw) {
			t.Fatalf("got  %s\nwant %s", got, m.Raw)
		}
	}
}
