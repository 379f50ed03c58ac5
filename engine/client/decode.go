package client

import (
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Decode reads what a valid entry has in common with other clients'. Residue gives the rest.
// With paths, the client's words for folders become path.home and path.project.
func (s *Shape) Decode(entry document.Object, paths bool) Server {
	entry = s.plain(entry)
	text := func(attribute string, value any) *schema.Text {
		written, ok := value.(string)
		if !ok {
			written = document.Compact(value)
		}
		return s.Spelling.Parse(written, attribute, paths)
	}
	texts := func(attribute, field string) map[string]*schema.Text {
		out := map[string]*schema.Text{}
		object, _ := entry.Get(field).(document.Object)
		for _, m := range object {
			if m.Value != nil {
				out[m.Key] = text(attribute, m.Value)
			}
		}
		return out
	}
	l := &schema.Launch{}
	if l.Transport, _ = s.Transport(entry); l.Transport != stdio {
		l.Url, l.Headers = text("url", entry.Get(s.URL)), texts("headers", s.Headers)
		if s.guessesSSE(entry) {
			l.Transport = sse
		}
	} else {
		words := s.words(entry)
		l.Command, l.Env = text("command", words[0]), texts("env", s.Env)
		for _, word := range words[1:] {
			l.Args = append(l.Args, text("args", word))
		}
	}
	if s.fromNames != nil {
		s.fromNames(entry, l)
	}
	server, own := Server{Launch: l}, s.normal(entry, nil)
	if literal, ok := own.Get(s.Timeout).(document.Literal); ok && s.Timeout != "" && isPositiveInteger(literal) {
		if units, _ := literal.Float(); units < 1e9 && time.Duration(units)*s.TimeoutUnit >= time.Second {
			server.Timeout = time.Duration(units) * s.TimeoutUnit
		}
	}
	if s.Tools != "" && isStringList(own.Get(s.Tools)) {
		server.Tools = stringsIn(own.Get(s.Tools))
	}
	return server
}

// guessesSSE reports whether a remote entry is for SSE, by its type or the usual end of its URL, though its client
// would try both transports. mcpform's bridge speaks only the one that it is told.
func (s *Shape) guessesSSE(entry document.Object) bool {
	word, speaks := s.Types[sse]
	url, _ := entry.Get(s.URL).(string)
	path, _, _ := strings.Cut(url, "?")
	return speaks && s.word(word) == s.word(s.Types[http]) && (entry.Get("type") == "sse" || strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse"))
}

// words returns an entry's program and its arguments.
func (s *Shape) words(entry document.Object) []any {
	if words, ok := entry.Get(s.Command).([]any); ok && len(words) > 0 {
		return words
	}
	args, _ := entry.Get(s.Args).([]any)
	return append([]any{entry.Get(s.Command)}, args...)
}

func stringsIn(value any) []string {
	out := []string{}
	items, _ := value.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			out = append(out, text)
		}
	}
	return out
}

// Residue returns the client block that makes a server come out as an entry, and false if none can.
func (s *Shape) Residue(server Server, entry document.Object) (document.Object, bool) {
	server.Passthrough = nil
	written := s.Encode(server)
	have, want, plain := s.normal(written.Value, nil), s.normal(entry, nil), s.plain(entry)
	var fields []string
	for _, m := range slices.Concat(want, have) {
		if !document.Equal(have.Get(m.Key), want.Get(m.Key)) {
			fields = append(fields, m.Key)
		}
	}
	for _, gap := range written.Gaps {
		fields = append(fields, gap.field)
	}
	// Normal forms can agree in their type, or both lack it, though the transports differ.
	if s.Decode(entry, false).Launch.Transport != server.Launch.Transport && !document.Equal(written.Value.Get("type"), plain.Get("type")) {
		fields = append(fields, "type")
	}
	slices.Sort(fields)
	fields = slices.Compact(fields)
	for _, field := range fields {
		value := plain.Get(field)
		if field == "type" && value == nil {
			value = want.Get(field)
		}
		server.Passthrough = append(server.Passthrough, document.Member{Key: field, Value: document.Map(value, func(_ document.Path, leaf any) any {
			original, ok := leaf.(string)
			if !ok {
				return leaf
			}
			text := s.Spelling.Parse(original, s.Attribute(field), false)
			if again, cannot := s.Spelling.spell(text, "", !entry.Has(s.Command)); again != original || cannot != "" {
				return schema.Literal(original)
			}
			return text
		})})
	}
	written = s.Encode(server)
	return server.Passthrough, !slices.Contains(fields, "") && len(written.Gaps) == 0 && document.Equal(s.normal(written.Value, nil), want)
}
