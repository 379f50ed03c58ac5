package control

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
)

// State is what has become of a message.
type State string

// The states. A message is withdrawn if its connection ends, or its request is cancelled, while it is held.
const (
	Held      State = "held"
	Passed    State = "passed"
	Modified  State = "modified"
	Dropped   State = "dropped"
	Withdrawn State = "withdrawn"
)

// Kind is the role of a message.
type Kind string

// The kinds. Other is a batch, or what is not JSON-RPC.
const (
	Request      Kind = "request"
	Notification Kind = "notification"
	Result       Kind = "result"
	Failure      Kind = "error"
	Other        Kind = "other"
)

const (
	// maxWatched is the size of the largest message that a watcher gets whole.
	maxWatched = 256 << 10
	maxSummary = 200
)

// Message is a frame as it is shown, with the known secrets masked.
type Message struct {
	// ID is the proxy's letters and a number.
	ID         string            `json:"id"`
	Proxy      string            `json:"proxy"`
	Server     string            `json:"server"`
	Connection int64             `json:"connection"`
	Time       time.Time         `json:"timestamp"`
	Direction  traffic.Direction `json:"direction"`
	State      State             `json:"state"`
	Kind       Kind              `json:"kind"`
	// The method and tool of a response are those of its request.
	Method string `json:"method,omitempty"`
	Tool   string `json:"tool,omitempty"`
	// Answers is the ID of a response's request, and Elapsed the time from when that passed until the response came.
	Answers string  `json:"correlated_id,omitempty"`
	Elapsed float64 `json:"elapsed_ms,omitempty"`
	Size    int     `json:"size"`
	Summary string  `json:"summary"`
	// Raw and Original are left out for a watcher if they are large.
	Raw      json.RawMessage `json:"raw,omitempty"`
	Original json.RawMessage `json:"original_raw,omitempty"`
}

// Title names what a message is about.
func (m *Message) Title() string {
	if m.Kind == Other {
		return strings.TrimSpace("batch " + m.Method + " " + m.Tool)
	}
	return strings.TrimSpace(m.Method + " " + m.Tool)
}

// IsResponse reports whether the message is an answer.
func (m *Message) IsResponse() bool { return m.Kind == Result || m.Kind == Failure }

// Took words the time that a response took, if that is known.
func (m *Message) Took() string {
	switch {
	case m.Answers == "":
		return ""
	case m.Elapsed < 10:
		return strconv.FormatFloat(m.Elapsed, 'f', 1, 64) + "ms"
	case m.Elapsed < 1000:
		return strconv.FormatFloat(m.Elapsed, 'f', 0, 64) + "ms"
	}
	return strconv.FormatFloat(m.Elapsed/1000, 'f', 1, 64) + "s"
}

func (h *Hub) id(number int64) string { return h.info.ID + strconv.FormatInt(number, 10) }

// show masks items, which takes time: it is called without the lock, and never on the traffic's way.
func (h *Hub) show(items []item, most int) []Message {
	messages := make([]Message, len(items))
	for i, it := range items {
		frame := h.secrets.mask(it.Frame)
		m := Message{
			ID: h.id(it.number), Proxy: h.info.ID, Server: h.info.Server, Connection: it.Connection, Time: it.Time,
			Direction: it.Direction, State: it.state, Size: len(it.Frame), Raw: value(frame, most),
		}
		if m.Kind, m.Summary = Summarise(frame); it.Original != nil {
			m.Original = value(h.secrets.mask(it.Original), most)
		}
		if len(it.parts) > 0 {
			p := it.parts[0]
			if m.Method, m.Tool = h.maskName(p.method), h.maskName(p.tool); p.answers != 0 {
				m.Answers, m.Elapsed = h.id(p.answers), float64(p.elapsed.Microseconds())/1000
			}
		}
		messages[i] = m
	}
	return messages
}

func (h *Hub) maskName(name string) string {
	return shorten(h.secrets.hider().Text(name))
}

// value returns a frame as a JSON value, or nil if it is too large.
func value(frame []byte, most int) json.RawMessage {
	if len(frame) > most {
		return nil
	}
	if !json.Valid(frame) {
		frame, _ = json.Marshal(string(frame))
	}
	return frame
}

// Summarise picks the part of a frame that tells most in a line.
func Summarise(frame []byte) (kind Kind, summary string) {
	m, _ := mcp.Peek(frame)
	kind, gist := Other, json.RawMessage(frame)
	switch {
	case m.IsRequest():
		if kind, gist = Request, m.Params; m.Method == callMethod {
			gist = mcp.Field(m.Params, "arguments")
		}
	case m.Method != "":
		kind, gist = Notification, m.Params
	case m.Failure() != nil:
		return Failure, shorten(string(mcp.Field(m.Error, "code")) + " " + mcp.TextAt(m.Error, "message"))
	case m.Result != nil:
		kind, gist = Result, m.Result
		if content := mcp.ItemsAt(m.Result, "content"); len(content) > 0 {
			if text := mcp.Field(content[0], "text"); text != nil {
				gist = text
			}
		}
		if string(mcp.Field(m.Result, "isError")) == "true" {
			kind = Failure
		}
	}
	var b bytes.Buffer
	if json.Compact(&b, gist) != nil {
		b.Write(gist)
	}
	return kind, shorten(b.String())
}

func shorten(text string) string {
	if len(text) <= maxSummary {
		return text
	}
	return strings.ToValidUTF8(text[:maxSummary], "") + "…"
}
