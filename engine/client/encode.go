package client

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Server is a declared server, as far as a client has to know it.
type Server struct {
	Name    string
	Launch  *schema.Launch
	Tools   []string
	Timeout time.Duration
	// Passthrough holds the fields of the client's block, with a *schema.Text for each string.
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
}

// Encode writes a server in this shape.
func (s *Shape) Encode(server Server) Entry {
	e := &encoder{shape: s, remote: server.Launch.Transport != schema.Transport_STDIO}
	l := server.Launch
	word, supported := s.Types[l.Transport]
	if !supported {
		e.gap("transport", "", fmt.Sprintf("reach a server over %s", l.Transport.Word()))
	} else if word != "" {
		e.set("type", word)
	}
	if e.remote {
		e.set(s.URL, e.text("url", "", l.Url))
		e.texts(s.Headers, "headers", l.Headers)
	} else {
		e.command(l)
		e.texts(s.Env, "env", l.Env)
	}
	if l.Cwd != nil {
		e.gap("cwd", "", "start a server in a given folder (cwd)")
	}
	if server.Timeout > 0 {
		e.set(s.Timeout, document.Number(float64((server.Timeout+s.TimeoutUnit-1)/s.TimeoutUnit)))
	}
	if server.Tools != nil {
		e.gap("tools", "", "limit a server's tools")
	}
	for _, m := range server.Passthrough {
		gaps := len(e.Gaps)
		e.Value = e.Value.With(m.Key, e.anything(m.Key, m.Value))
		for i := range e.Gaps[gaps:] {
			e.Gaps[gaps+i].Passthrough = true
		}
	}
	return e.Entry
}

type encoder struct {
	Entry
	shape  *Shape
	remote bool
}

func (e *encoder) set(field string, value any) {
	e.Value = append(e.Value, document.Member{Key: field, Value: value})
}

func (e *encoder) gap(attribute, item, cannot string) {
	e.Gaps = append(e.Gaps, Gap{Attribute: attribute, Item: item, Cannot: cannot})
}

func (e *encoder) text(attribute, item string, text *schema.Text) string {
	written, problem := e.shape.Spelling.spell(text, e.remote)
	if problem != "" {
		e.gap(attribute, item, problem+" in "+attribute)
	}
	if text.Sensitive() {
		e.Sensitive = append(e.Sensitive, written)
	}
	return written
}

func (e *encoder) command(l *schema.Launch) {
	e.set(e.shape.Command, e.text("command", "", l.Command))
	args := make([]any, len(l.Args))
	for i, arg := range l.Args {
		args[i] = e.text("args", strconv.Itoa(i), arg)
	}
	if len(args) > 0 {
		e.set(e.shape.Args, args)
	}
}

func (e *encoder) texts(field, attribute string, texts map[string]*schema.Text) {
	var object document.Object
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		object = append(object, document.Member{Key: key, Value: e.text(attribute, key, texts[key])})
	}
	if len(object) > 0 {
		e.set(field, object)
	}
}

func (e *encoder) anything(attribute string, value any) any {
	return document.Map(value, func(_ document.Path, leaf any) any {
		if text, ok := leaf.(*schema.Text); ok {
			return e.text(attribute, "", text)
		}
		return leaf
	})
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
