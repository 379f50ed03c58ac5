package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// Server is the server's side of a recording.
type Server struct {
	script *script
	// topics holds the lines of the requests that were answered, in order, and keys finds them by their content.
	topics map[topic][]int32
	keys   []key
	// before and after hold the lines of the notifications around a request's answer.
	before, after map[int32][]int32
}

type topic struct{ method, name string }

func topicOf(request *message) topic {
	return topic{request.Method, mcp.TextAt(request.Params, "name")}
}

// NewServer reads a recording, which has to stay open while the server is used.
func NewServer(source Source) (*Server, error) {
	script, err := readScript(source, traffic.ToServer, func(*message) {})
	if err != nil {
		return nil, err
	}
	s := &Server{script: script, topics: map[topic][]int32{}, before: map[int32][]int32{}, after: map[int32][]int32{}}
	l := loader{script: script}
	for _, lines := range script.connections {
		latest, tokens := int32(none), map[string]int32{}
		for _, n := range lines {
			if !l.lines[n].isRequest && l.lines[n].peer != none {
				continue // It is an answer.
			}
			switch m := l.alone(n); {
			case m.fromClient && m.IsRequest():
				if tokens[mcp.IDKey(progressToken(m))] = n; l.lines[n].peer != none {
					latest = n
					s.add(n, m)
				}
			case m.fromClient || m.ID != nil || m.Method == acknowledged || m.Method == cancelled:
			case m.Method == progress:
				if request, found := tokens[mcp.IDKey(mcp.Field(m.Params, "progressToken"))]; found {
					s.before[request] = append(s.before[request], n)
				}
			case latest != none && n < l.lines[latest].peer:
				s.before[latest] = append(s.before[latest], n)
			case latest != none:
				s.after[latest] = append(s.after[latest], n)
			}
		}
	}
	for _, lines := range s.topics {
		slices.Sort(lines)
	}
	slices.SortFunc(s.keys, key.compare)
	return s, l.err
}

func (s *Server) add(n int32, request *message) {
	t := topicOf(request)
	s.topics[t] = append(s.topics[t], n)
	for _, content := range request.contents() {
		digest, plain := t.digest(content)
		if !plain {
			digest = t.open()
		}
		s.keys = append(s.keys, key{digest, n})
	}
}

// standsFor reports whether a text is a recorded one with anything where that names a secret. So the stand-in opens none.
func standsFor(recorded, live string) bool {
	return fits(traffic.AroundNames(recorded), live)
}

func progressToken(request *message) json.RawMessage {
	return mcp.Field(request.Params, "_meta", "progressToken")
}

// Empty reports whether the recording has no answer at all.
func (s *Server) Empty() bool { return len(s.topics) == 0 }

// Dial returns a connection to the stand-in. Each starts at the beginning of the recording.
func (s *Server) Dial() (mcp.Transport, error) {
	c := &standIn{Server: s, loader: loader{script: s.script}, used: map[int32]bool{}, spent: map[uint64]int{}, frames: make(chan []byte, 64), closed: make(chan struct{})}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	return c, nil
}

type standIn struct {
	*Server
	frames chan []byte
	closed chan struct{}
	close  func()

	mu sync.Mutex
	loader
	used map[int32]bool
	// spent counts the keys of a digest that are known to be used, from the first.
	spent map[uint64]int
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
	if c.err != nil {
		return c.err
	}
	if batch != nil {
		out = append(out, mcp.Array(batch))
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
	var recorded *message
	n := c.find(live)
	if n != none {
		recorded = c.paired(n)
	}
	if answer = c.ownAnswer(live, recorded); answer != nil {
		return nil, answer, nil
	}
	if recorded == nil {
		return nil, c.refusal(live, c.nearest(live)), nil
	}
	before, after = c.notices(c.before[n], c.used[n], recorded, live), c.notices(c.after[n], c.used[n], recorded, live)
	c.used[n] = true
	return before, adapt(recorded.peer, live), after
}

// notices returns recorded notifications as they go to this client. Only progress goes more than once,
// since a client that lists again at each notice of a change would never stop.
func (c *standIn) notices(lines []int32, again bool, recorded, live *message) (frames [][]byte) {
	for _, n := range lines {
		m := c.alone(n)
		switch subscribed := mcp.Field(m.Params, "_meta", subscription) != nil; {
		case m.Method == progress:
			if token := progressToken(live); token != nil {
				frames = append(frames, with(m.frame, token, "params", "progressToken"))
			}
		case again:
		case !isModern(live) || !subscribed && isModern(recorded):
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
	for t := range c.topics {
		if t.method == live.Method {
			code = mcp.CodeInvalidParams
		}
	}
	if nearest != nil {
		text += " with these params; the nearest request in it differs at " + nearest[0].Path
	}
	return mcp.ErrorFrame(live.ID, code, text)
}
