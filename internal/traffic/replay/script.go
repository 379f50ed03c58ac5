package replay

import (
	"iter"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// A Source is a recording, as traffic.Reader reads it.
type Source interface {
	Messages() iter.Seq2[*traffic.Message, error]
	At(traffic.Place) (*traffic.Message, error)
}

// A script is a recording as the end that sends in one direction saw it: its own messages before any change at the
// proxy, and of the other's only what passed. It holds where each is stored, and reads it when it is wanted.
type script struct {
	source Source
	sent   traffic.Direction
	lines  []line
	// connections holds the numbers of each one's lines.
	connections [][]int32
}

type line struct {
	place traffic.Place
	// peer is the number of a request's answer or of an answer's request, or else none.
	peer                  int32
	fromClient, isRequest bool
}

const none = -1

// readScript goes through a recording, and shows each message of the script to see.
func readScript(source Source, sent traffic.Direction, see func(*message)) (*script, error) {
	type key struct {
		connection int64
		direction  traffic.Direction
		id         string
	}
	s, places, open := &script{source: source, sent: sent}, map[int64]int{}, map[key]int32{}
	for r, err := range source.Messages() {
		if err != nil {
			return nil, err
		}
		m := s.seen(r)
		if r.Direction != sent && r.Dropped || m.Method == "" && !m.IsResponse() {
			continue
		}
		n := int32(len(s.lines))
		s.lines = append(s.lines, line{r.Place, none, m.fromClient, m.IsRequest()})
		if id := m.answers(); id != nil {
			k := key{r.Connection, r.Direction.Reverse(), mcp.IDKey(id)}
			if request, found := open[k]; found {
				s.lines[n].peer, s.lines[request].peer = request, n
			}
			delete(open, k)
		} else if m.IsRequest() {
			open[key{r.Connection, r.Direction, mcp.IDKey(m.ID)}] = n
		} else if m.Method == cancelled {
			// Whether an answer still comes is a race.
			delete(open, key{r.Connection, r.Direction, mcp.IDKey(mcp.Field(m.Params, "requestId"))})
		}
		if _, known := places[r.Connection]; !known {
			places[r.Connection], s.connections = len(s.connections), append(s.connections, nil)
		}
		s.connections[places[r.Connection]] = append(s.connections[places[r.Connection]], n)
		see(m)
	}
	return s, nil
}

func (s *script) seen(r *traffic.Message) *message {
	m := &message{Message: r.Envelope, frame: r.Raw, fromClient: r.Direction == traffic.ToServer, sequence: r.Sequence}
	if r.Direction == s.sent && r.Original != nil {
		m.frame, m.passed = r.Original, r.Raw
		m.Message, _ = mcp.Peek(m.frame)
	}
	return m
}

// A loader reads a script's messages. After an error, which it keeps, they are empty.
type loader struct {
	*script
	err error
}

// alone returns a message without its peer.
func (l *loader) alone(n int32) *message {
	if l.err == nil {
		var r *traffic.Message
		if r, l.err = l.source.At(l.lines[n].place); l.err == nil {
			return l.seen(r)
		}
	}
	return &message{}
}

// paired returns a message with its peer, if it has one.
func (l *loader) paired(n int32) *message {
	m := l.alone(n)
	if peer := l.lines[n].peer; peer != none {
		m.peer = l.alone(peer)
		m.peer.peer = m
	}
	return m
}
