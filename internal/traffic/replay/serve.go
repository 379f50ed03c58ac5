package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// Server is the server's side of a recording.
type Server struct {
	// exchanges are in the recording's order.
	exchanges map[topic][]*exchange
}

type topic struct{ method, name string }

func topicOf(request *message) topic {
	return topic{request.Method, mcp.Text(mcp.Field(request.Params, "name"))}
}

// An exchange is a request that was answered, and the notifications before and after the answer.
type exchange struct {
	request *message
	// params holds the request's content as the client sent it, and as it was modified.
	params        []map[string]any
	before, after []*message
}

// NewServer takes the messages of a recording, in order.
func NewServer(recorded []*traffic.Message) *Server {
	s := &Server{exchanges: map[topic][]*exchange{}}
	for _, messages := range script(recorded, traffic.ToServer) {
		var latest *exchange
		tokens := map[string]*exchange{}
		for _, m := range messages {
			switch {
			case m.fromClient && m.IsRequest():
				e := &exchange{request: m, params: []map[string]any{m.content()}}
				for _, passed := range split(m.passed) {
					e.params = append(e.params, passed.content())
				}
				if t := topicOf(m); m.peer != nil {
					latest, s.exchanges[t] = e, append(s.exchanges[t], e)
				}
				tokens[mcp.IDKey(progressToken(m))] = e
			case m.fromClient || m.ID != nil || m.Method == acknowledged || m.Method == cancelled:
			case m.Method == progress:
				if e := tokens[mcp.IDKey(mcp.Field(m.Params, "progressToken"))]; e != nil {
					e.before = append(e.before, m)
				}
			case latest != nil && m.sequence < latest.request.peer.sequence:
				latest.before = append(latest.before, m)
			case latest != nil:
				latest.after = append(latest.after, m)
			}
		}
	}
	return s
}

// standsFor reports whether a text is a recorded one with anything where that names a secret. So the stand-in opens none.
func standsFor(recorded, live string) bool {
	return fits(traffic.AroundNames(recorded), live)
}

func progressToken(request *message) json.RawMessage {
	return mcp.Field(request.Params, "_meta", "progressToken")
}

// Empty reports whether the recording has no answer at all.
func (s *Server) Empty() bool { return len(s.exchanges) == 0 }

// Dial returns a connection to the stand-in. Each starts at the beginning of the recording.
func (s *Server) Dial() (mcp.Transport, error) {
	c := &standIn{Server: s, used: map[*exchange]bool{}, frames: make(chan []byte, 64), closed: make(chan struct{})}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	return c, nil
}

type standIn struct {
	*Server
	frames chan []byte
	closed chan struct{}
	close  func()

	mu   sync.Mutex
	used map[*exchange]bool
	// listening is the id of the client's open subscription.
	listening json.RawMessage
}

func (c *standIn) Close() error { c.close(); return nil }

func (c *standIn) Read() ([]byte, error) {
	select {
	case frame := <-c.frames:
		return frame, nil
	case <-c.closed:
		return nil, io.ErrClosedPipe
	}
}

func (c *standIn) Write(frame []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var out, batch [][]byte
	_, isBatch := mcp.Elements(frame)
	for _, m := range split(frame) {
		if m.Method == cancelled && bytes.Equal(mcp.Field(m.Params, "requestId"), c.listening) {
			c.listening = nil
		}
		if !m.IsRequest() {
			continue
		}
		if before, answer, after := c.respond(m); isBatch {
			out, batch = slices.Concat(out, before, after), append(batch, answer)
		} else {
			out = append(append(before, answer), after...)
		}
	}
	if batch != nil {
		out = append(out, fmt.Appendf(nil, "[%s]", bytes.Join(batch, []byte(","))))
	}
	for _, frame := range out {
		select {
		case c.frames <- frame:
		case <-c.closed:
			return io.ErrClosedPipe
		}
	}
	return nil
}

func (c *standIn) respond(live *message) (before [][]byte, answer []byte, after [][]byte) {
	e, nearest := c.find(live)
	if answer = c.ownAnswer(live, e); answer != nil {
		return nil, answer, nil
	}
	if e == nil {
		return nil, c.refusal(live, nearest), nil
	}
	before, after = c.notices(e, e.before, live), c.notices(e, e.after, live)
	c.used[e] = true
	return before, adapt(e.request.peer, live), after
}

// find returns the first exchange with the same params that is not used up, or else the last.
// If there is none, it returns how the nearest one differs.
func (c *standIn) find(live *message) (found *exchange, nearest []Change) {
	candidates, wanted := c.exchanges[topicOf(live)], live.content()
	matches := func(e *exchange) bool {
		return slices.ContainsFunc(e.params, func(params map[string]any) bool {
			d := differ{sameText: standsFor}
			if d.walk(nil, params, wanted); nearest == nil || len(d.changes) < len(nearest) {
				nearest = d.changes
			}
			return d.changes == nil
		})
	}
	for _, e := range candidates {
		if !c.used[e] && matches(e) {
			return e, nil
		}
	}
	for _, e := range slices.Backward(candidates) {
		if c.used[e] && matches(e) {
			return e, nil
		}
	}
	return nil, nearest
}

// notices returns recorded notifications as they go to this client. Only progress goes more than once,
// since a client that lists again at each notice of a change would never stop.
func (c *standIn) notices(e *exchange, recorded []*message, live *message) (frames [][]byte) {
	for _, m := range recorded {
		switch subscribed := mcp.Field(m.Params, "_meta", subscription) != nil; {
		case m.Method == progress:
			if token := progressToken(live); token != nil {
				frames = append(frames, with(m.frame, token, "params", "progressToken"))
			}
		case c.used[e]:
		case !isModern(live) || !subscribed && isModern(e.request):
			frames = append(frames, m.frame)
		case subscribed && c.listening != nil:
			frames = append(frames, with(m.frame, c.listening, "params", "_meta", subscription))
		}
	}
	return frames
}

// refusal names places, and no values, which may be secret.
func (c *standIn) refusal(live *message, nearest []Change) []byte {
	code, text := mcp.CodeMethodNotFound, strings.TrimSpace("the recording has no answer to "+live.Method+" "+topicOf(live).name)
	for t := range c.exchanges {
		if t.method == live.Method {
			code = mcp.CodeInvalidParams
		}
	}
	if nearest != nil {
		text += " with these params; the nearest request in it differs at " + nearest[0].Path
	}
	return mcp.ErrorFrame(live.ID, code, text)
}
