package traffic

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
)

// timeLayout is RFC 3339 with a fixed width, so that times sort as text.
const timeLayout = "2006-01-02T15:04:05.000000Z07:00"

// MarshalJSON returns the message as an export has it.
func (m *Message) MarshalJSON() ([]byte, error) { return m.appendJSON(nil), nil }

func (m *Message) appendJSON(b []byte) []byte {
	var method, correlated []byte
	if m.Envelope.Method != "" {
		method = quote(m.Envelope.Method)
	}
	if m.Request != nil {
		correlated = quote(m.Request.ID)
	}
	return fmt.Appendf(b, `{"id":%s,"sequence":%d,"timestamp":"%s","connection":%d,"direction":"%s","transport":%s,"raw":%s,`+
		`"jsonrpc_id":%s,"method":%s,"correlated_id":%s,"modified":%t,"original_raw":%s,"dropped":%t}`,
		quote(m.ID), m.Sequence, m.Time.UTC().Format(timeLayout), m.Connection, m.Direction, quote(string(m.Transport)), []byte(m.Raw),
		orNull(m.Envelope.ID), orNull(method), orNull(correlated), m.Original != nil, orNull(m.Original), m.Dropped)
}

func orNull(value []byte) []byte {
	if value == nil {
		return []byte("null")
	}
	return value
}

// metadata pairs the names in an export's metadata with the header's fields.
func (h *Header) metadata() map[string]*string {
	return map[string]*string{"server": &h.Server.Name, "scope": &h.Server.Scope, "folder": &h.Server.Dir, "server_transport": (*string)(&h.Server.Transport), "stopped": &h.Stopped}
}

// Export writes the recording as one JSON document, with a line for each message.
func (r *Recording) Export(to io.Writer) error {
	text := func(s string) json.RawMessage {
		if s == "" {
			return orNull(nil)
		}
		return quote(s)
	}
	metadata := map[string]json.RawMessage{}
	maps.Copy(metadata, r.Other)
	for name, field := range r.metadata() {
		metadata[name] = text(*field)
	}
	var ended string
	if r.EndedAt != nil {
		ended = r.EndedAt.UTC().Format(timeLayout)
	}
	out := bufio.NewWriterSize(to, 64<<10) // It keeps its first error.
	_, _ = fmt.Fprintf(out, `{
  "format_version": %d,
  "id": %s,
  "started_at": %s,
  "ended_at": %s,
  "transport": %s,
  "server_command": %s,
  "server_url": %s,
  "metadata": %s,
  "messages": [`, FormatVersion, text(r.ID), text(r.StartedAt.UTC().Format(timeLayout)), text(ended), text(string(r.Transport)), Encode(r.Server.Command), text(r.Server.URL), Encode(metadata))
	var line []byte
	separator := "\n    "
	for m, err := range r.Messages() {
		if err != nil {
			return err
		}
		line, separator = m.appendJSON(append(line[:0], separator...)), ",\n    "
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("\n  ]\n}\n")
	return out.Flush()
}

// Encode returns the JSON of text, or of a value that was read as JSON. Keys are in order, and HTML is not escaped.
func Encode(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It fails for no such value.
	return bytes.TrimSpace(b.Bytes())
}
