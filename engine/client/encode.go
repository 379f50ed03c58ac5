package client

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Server is a declared server, as far as a client has to know it.
type Server struct {
	Launch  *schema.Launch
	Tools   []string
	Timeout time.Duration
	// Passthrough holds the fields of the client's block, with a *schema.Text for each string. Nil removes a field.
	Passthrough document.Object
}

// Entry is a server in a client's own form.
type Entry struct {
	Value document.Object
	// Sensitive holds the strings in Value that derive from a sensitive variable.
	Sensitive []string
	// Gaps lists what the client cannot do. If there are any, Value is not fit to be written.
	Gaps []Gap
}

// Gap is something that is declared, and that a client cannot do.
type Gap struct {
	// Attribute and Item say where it is declared. Passthrough says that Attribute is in the client's block.
	Attribute, Item string
	Passthrough     bool
	// Cannot completes the sentence "The client cannot …".
	Cannot string
	// field is the one that would hold it. A client block that sets the field closes the gap.
	field string
}

// Encode writes a server in this shape.
func (s *Shape) Encode(server Server) Entry {
	l := server.Launch
	e := &encoder{shape: s, remote: l.Transport != stdio}
	if word, supported := s.Types[l.Transport]; !supported && s.URL == "" {
		e.gap("url", "", "", "reach a server at a url")
		return e.Entry
	} else if !supported {
		e.gap("transport", "", "type", fmt.Sprintf("use the transport %q", l.Transport.Word()))
	} else if word != "" {
		e.set("type", word)
	}
	if s.byName != nil {
		l = s.byName(e, l)
	}
	if e.remote {
		e.set(s.URL, e.text("url", "", s.URL, l.Url))
		e.texts("headers", s.Headers, l.Headers)
		e.oauth(server.Launch.Oauth)
	} else {
		e.command(l)
		e.texts("env", s.Env, l.Env)
	}
	e.Value = append(e.Value, e.named...)
	e.options(server)
	for _, m := range server.Passthrough {
		e.pass(m)
	}
	return e.Entry
}

type encoder struct {
	Entry
	shape  *Shape
	remote bool
	// named holds the fields that give variables by name.
	named document.Object
}

func (e *encoder) set(field string, value any) {
	e.Value = append(e.Value, document.Member{Key: field, Value: value})
}

func (e *encoder) gap(attribute, item, field, cannot string) {
	e.Gaps = append(e.Gaps, Gap{Attribute: attribute, Item: item, Cannot: cannot, field: field})
}

func (e *encoder) text(attribute, item, field string, text *schema.Text) string {
	written, cannot := e.shape.Spelling.spell(text, attribute, e.remote)
	if cannot != "" {
		e.gap(attribute, item, field, cannot+" in "+attribute)
	}
	if text.Sensitive() {
		e.Sensitive = append(e.Sensitive, written)
	}
	return written
}

func (e *encoder) command(l *schema.Launch) {
	s := e.shape
	field := s.Args
	if field == "" {
		field = s.Command
	}
	words := append(make([]any, 0, 1+len(l.Args)), e.text("command", "", s.Command, l.Command))
	for i, arg := range l.Args {
		words = append(words, e.text("args", strconv.Itoa(i), field, arg))
	}
	if s.Args == "" {
		e.set(s.Command, words)
	} else if e.set(s.Command, words[0]); len(words) > 1 {
		e.set(s.Args, words[1:])
	}
}

func (e *encoder) texts(attribute, field string, texts map[string]*schema.Text) {
	if len(texts) == 0 {
		return
	}
	var object document.Object
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		object = append(object, document.Member{Key: key, Value: e.text(attribute, key, field, texts[key])})
	}
	e.set(field, object)
}

func (e *encoder) options(server Server) {
	s := e.shape
	if cwd := server.Launch.Cwd; cwd != nil {
		// The clients take a relative one from wherever they were started, not from the project.
		first := append(cwd.Segments, &schema.Segment{})[0]
		if s.Cwd == "" || first.Kind == schema.Kind_LITERAL && !filepath.IsAbs(first.Value) && !strings.HasPrefix(first.Value, "/") {
			e.gap("cwd", "", s.Cwd, "start a server in this cwd")
		} else {
			e.set(s.Cwd, e.text("cwd", "", s.Cwd, cwd))
		}
	}
	if l := server.Launch; l.Sandbox != nil {
		e.gap(map[bool]string{true: "allowed_paths", false: "read_only_paths"}[len(l.Sandbox.ReadOnly) == 0], "", "", "confine a server to allowed_paths and read_only_paths")
	}
	if server.Launch.MaxRestarts != nil {
		e.gap("max_restarts", "", "", "restart a server up to max_restarts")
	}
	if server.Launch.Memory > 0 {
		e.gap("limits.memory", "", "", "set limits on a server")
	}
	switch {
	case server.Timeout == 0:
	case s.Timeout == "":
		e.gap("timeout", "", "", "set a timeout")
	case s.MaxTimeout > 0 && server.Timeout > s.MaxTimeout:
		e.gap("timeout", "", s.Timeout, fmt.Sprintf("set a timeout of over %.0f seconds", s.MaxTimeout.Seconds()))
	default:
		e.set(s.Timeout, document.Number(float64((server.Timeout+s.TimeoutUnit-1)/s.TimeoutUnit)))
	}
	tools := document.List(server.Tools)
	switch {
	case server.Tools == nil:
	case s.Tools == "" || s.isDefault(document.Member{Key: s.Tools, Value: tools}): // To some, an empty list means all.
		e.gap("tools", "", s.Tools, "limit a server to these tools")
	default:
		e.set(s.Tools, tools)
	}
}

// pass puts a field of the client's block over what has been written.
func (e *encoder) pass(m document.Member) {
	e.Gaps = slices.DeleteFunc(e.Gaps, func(g Gap) bool { return g.field == m.Key })
	if m.Value == nil {
		e.Value = e.Value.Without(m.Key)
		return
	}
	e.Value = e.Value.With(m.Key, document.Map(m.Value, func(_ document.Path, leaf any) any {
		text, ok := leaf.(*schema.Text)
		if !ok {
			return leaf
		}
		written, cannot := e.shape.Spelling.spell(text, "", e.remote)
		if cannot != "" {
			e.Gaps = append(e.Gaps, Gap{Attribute: m.Key, Passthrough: true, Cannot: cannot + " in " + m.Key})
		}
		if text.Sensitive() {
			e.Sensitive = append(e.Sensitive, written)
		}
		return written
	}))
}

// variable returns the name of the variable that a text consists of after a prefix, or "".
func variable(text *schema.Text, prefix string) string {
	segments := text.GetSegments()
	if prefix != "" {
		if len(segments) == 0 || segments[0].Kind != schema.Kind_LITERAL || segments[0].Value != prefix {
			return ""
		}
		segments = segments[1:]
	}
	if len(segments) == 1 && segments[0].Kind == schema.Kind_ENV && segments[0].Fallback == nil {
		return segments[0].Value
	}
	return ""
}

// forwarded splits an environment into the variables that are handed on under their own names, and the rest.
func forwarded(env map[string]*schema.Text) (names []any, rest map[string]*schema.Text) {
	rest = map[string]*schema.Text{}
	for _, key := range slices.Sorted(maps.Keys(env)) {
		if variable(env[key], "") == key {
			names = append(names, key)
		} else {
			rest[key] = env[key]
		}
	}
	return names, rest
}

// Attribute returns the attribute of the language that a field of an entry comes from.
func (s *Shape) Attribute(field string) string {
	switch field {
	case s.Command:
		return "command"
	case s.Env:
		return "env"
	case s.URL:
		return "url"
	case s.Headers:
		return "headers"
	}
	return field
}
