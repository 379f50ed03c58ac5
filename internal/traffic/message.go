package traffic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Message is one JSON-RPC message of a recording. A batch is recorded as its messages.
type Message struct {
	// ID is unique in the recording, and Sequence rises.
	ID         string
	Sequence   int64
	Time       time.Time
	Connection int64
	Direction  Direction
	Transport  Transport
	// Raw has the names of secrets for their values; Reveal puts those back. What was not JSON is a JSON string.
	Raw json.RawMessage
	// Original is nil unless the message was modified. Dropped says that it did not pass.
	Original json.RawMessage
	Dropped  bool

	// Envelope is read from Raw. Tool is that of a tools/call.
	Envelope mcp.Message
	Tool     string
	// Request is nil unless this is a response to a request of the recording.
	Request *Asked
	// Place is for Reader.At.
	Place Place
}

// appendLine adds a message as it is stored: a line of fields between tabs, of which none holds a tab.
// What follows from Raw is worked out by the reader, so that the recorder has little to do and nothing to remember.
func (m *Message) appendLine(b []byte) []byte {
	for _, n := range []int64{m.Sequence, m.Time.UnixMicro(), m.Connection} {
		b = append(strconv.AppendInt(b, n, 10), '\t')
	}
	if m.Direction == ToServer {
		b = append(b, '>')
	} else {
		b = append(b, '<')
	}
	if m.Dropped {
		b = append(b, 'x')
	}
	b = append(append(b, '\t'), m.Transport...)
	b = append(append(b, '\t'), m.ID...)
	b = append(append(b, '\t'), m.Original...)
	return append(append(append(b, '\t'), m.Raw...), '\n')
}

func parseLine(line []byte) (*Message, bool) {
	f := bytes.SplitN(line, []byte{'\t'}, 8)
	if len(f) < 8 || len(f[3]) == 0 || !utf8.Valid(line) {
		return nil, false
	}
	var n [3]int64
	for i := range n {
		var err error
		if n[i], err = strconv.ParseInt(string(f[i]), 10, 64); err != nil {
			return nil, false
		}
	}
	m := &Message{ID: cmp.Or(string(f[5]), "m"+string(f[0])), Sequence: n[0], Time: time.UnixMicro(n[1]).UTC(), Connection: n[2],
		Direction: ToClient, Dropped: len(f[3]) > 1, Transport: Transport(f[4]), Raw: f[7]}
	if f[3][0] == '>' {
		m.Direction = ToServer
	}
	if len(f[6]) > 0 {
		m.Original = f[6]
	}
	envelope, ok := mcp.Peek(m.Raw)
	if m.Envelope = envelope; envelope.Method == "tools/call" {
		m.Tool = mcp.TextAt(envelope.Params, "name")
	}
	return m, (ok || isJSON(m.Raw)) && (m.Original == nil || isJSON(m.Original))
}

func isJSON(value []byte) bool {
	return jsontext.Value(value).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// storable returns a frame as JSON in UTF-8 on one line, with no other change.
func storable(frame []byte) []byte {
	if !utf8.Valid(frame) {
		frame = bytes.ToValidUTF8(frame, []byte("\uFFFD"))
	}
	if !isJSON(frame) {
		return quote(string(frame))
	}
	if frame = bytes.TrimSpace(frame); bytes.IndexByte(frame, '\n') >= 0 || bytes.IndexByte(frame, '\r') >= 0 || bytes.IndexByte(frame, '\t') >= 0 {
		value := jsontext.Value(bytes.Clone(frame))
		_ = value.Compact() // It is valid, and keeps the spelling of strings and numbers.
		return value
	}
	return frame
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // What is not Unicode becomes U+FFFD.
	return quoted
}

// Duration returns how long a response took, or 0 if its request is not known.
func (m *Message) Duration() time.Duration {
	if m.Request == nil {
		return 0
	}
	return m.Time.Sub(m.Request.Time)
}
