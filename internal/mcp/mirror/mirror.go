// Package mirror writes and checks the HTTP headers that repeat parts of a modern request.
package mirror

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/mcpform/mcpform/internal/mcp"
)

// Version is the header that names the revision.
const Version = "Mcp-Protocol-Version"

// each calls f with every header that a message may have, and the value that it repeats. That is nil where it is to be absent.
func (t *Tools) each(m mcp.Message, f func(header string, value json.RawMessage)) {
	key := "name"
	switch m.Method {
	case "resources/read":
		key = "uri"
	case "tasks/get", "tasks/update", "tasks/cancel":
		key = "taskId"
	case "prompts/get", "tools/call":
	default:
		return
	}
	name := mcp.Field(m.Params, key)
	if len(name) == 0 || name[0] != '"' {
		name = json.RawMessage(`""`)
	}
	f("Mcp-Name", name)
	known, ok := t.arguments.Load(mcp.Text(name))
	if !ok || m.Method != "tools/call" {
		return
	}
	arguments := mcp.Field(m.Params, "arguments")
	for _, a := range known.([]argument) {
		value := mcp.Field(arguments, a.path...)
		if value != nil && (value[0] == 'n' || value[0] == '{' || value[0] == '[') {
			value = nil
		}
		f("Mcp-Param-"+a.header, value)
	}
}

// Set sets the headers of a message.
func (t *Tools) Set(header http.Header, revision string, m mcp.Message) {
	header.Set(Version, encode(revision))
	header.Set("Mcp-Method", encode(m.Method))
	t.each(m, func(name string, value json.RawMessage) {
		if value != nil {
			header.Set(name, encode(plain(value)))
		}
	})
}

// Mismatch returns the name of a header that does not say what a request does, or "" if all do.
func (t *Tools) Mismatch(header http.Header, revision string, m mcp.Message) (name string) {
	check := func(key string, matches func(text string) bool) {
		if values := header.Values(key); len(values) != 1 {
			name = key
		} else if text, ok := decode(values[0]); !ok || !matches(text) {
			name = key
		}
	}
	t.each(m, func(key string, value json.RawMessage) {
		if value != nil {
			check(key, func(text string) bool {
				return text == plain(value) || value[0] != '"' && !strings.HasPrefix(text, `"`) && plain([]byte(text)) == plain(value)
			})
		} else if header.Values(key) != nil {
			name = key
		}
	})
	check("Mcp-Method", func(text string) bool { return text == m.Method })
	check(Version, func(text string) bool { return text == revision })
	return name
}

// plain returns the text of a string, a number or a boolean. 1.0 and 1e3 become plain integers.
func plain(value json.RawMessage) string {
	return strings.TrimPrefix(mcp.IDKey(value), `"`)
}

// encode wraps in base64 what a header cannot hold, and what would be taken for so wrapped.
func encode(text string) string {
	if strings.ContainsFunc(text, unprintable) || strings.TrimSpace(text) != text ||
		strings.HasPrefix(text, "=?base64?") && strings.HasSuffix(text, "?=") {
		return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

// decode undoes encode, and reports whether a header was well formed.
func decode(value string) (text string, ok bool) {
	inner, prefixed := strings.CutPrefix(value, "=?base64?")
	if inner, suffixed := strings.CutSuffix(inner, "?="); prefixed && suffixed {
		data, err := base64.StdEncoding.DecodeString(inner)
		return string(data), err == nil
	}
	return value, !strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unprintable(r) })
}

func unprintable(r rune) bool { return r < ' ' || r > '~' }
