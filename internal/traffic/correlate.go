package traffic

import (
	"crypto/sha256"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
)

const (
	// maxOpen is how many unanswered requests are remembered at least. Twice as many are at most.
	maxOpen = 1 << 15
	// maxKept is the length to which what is remembered of them is cut.
	maxKept = 256
)

// Asked is what a response knows of its request.
type Asked struct {
	ID           string
	Sequence     int64
	Time         time.Time
	Method, Tool string
}

// requestKey tells requests apart: each direction of each connection has ids of its own.
type requestKey struct {
	connection int64
	direction  Direction
	id         string
}

// openRequests remembers unanswered requests in two generations, and forgets the older when the newer is full.
type openRequests struct{ newer, older map[requestKey]*Asked }

func (o *openRequests) correlate(m *Message) {
	switch {
	case m.Envelope.IsRequest():
		if o.newer == nil || len(o.newer) >= maxOpen {
			o.older, o.newer = o.newer, map[requestKey]*Asked{}
		}
		key := requestKey{m.Connection, m.Direction, idKey(m.Envelope.ID)}
		delete(o.older, key)
		o.newer[key] = &Asked{m.ID, m.Sequence, m.Time, kept(m.Envelope.Method), kept(m.Tool)}
	case m.Envelope.IsResponse() && m.Envelope.ID != nil:
		key := requestKey{m.Connection, m.Direction.Reverse(), idKey(m.Envelope.ID)}
		if m.Request = o.newer[key]; m.Request == nil {
			m.Request = o.older[key]
		}
		// The error that takes a dropped answer's place answers the same request.
		if !m.Dropped {
			delete(o.newer, key)
			delete(o.older, key)
		}
	}
}

func kept(text string) string {
	if len(text) > maxKept {
		return string([]rune(text[:maxKept]))
	}
	return text
}

// idKey is mcp.IDKey, in a bounded length.
func idKey(id []byte) string {
	key := mcp.IDKey(id)
	if len(key) > maxKept {
		sum := sha256.Sum256([]byte(key))
		return string(sum[:])
	}
	return key
}
