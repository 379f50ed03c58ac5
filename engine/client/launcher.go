package client

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// Unfoldable returns a field of a client block that Fold would take from the client, and the placeholder in it, if there is one.
func (s *Shape) Unfoldable(block document.Object) (field, placeholder string) {
	for _, m := range block {
		if !slices.Contains([]string{s.Command, s.Args, s.Env, s.URL, s.Headers, s.Cwd}, m.Key) {
			continue
		}
		document.Walk(m.Value, func(_ document.Path, leaf any) {
			if text, ok := leaf.(*schema.Text); ok && placeholder == "" {
				placeholder = s.Spelling.Placeholder(text)
			}
		})
		if placeholder != "" {
			return m.Key, placeholder
		}
	}
	return "", ""
}

// Fold moves the fields of a client block that say what to start into the launch, where the launcher finds them.
func (s *Shape) Fold(server Server) Server {
	l := proto.CloneOf(server.Launch)
	text := func(value any) *schema.Text {
		if text, ok := value.(*schema.Text); ok {
			return text
		}
		return schema.Literal(document.Compact(value))
	}
	list := func(value any) (texts []*schema.Text) {
		items, _ := value.([]any)
		for _, item := range items {
			texts = append(texts, text(item))
		}
		return texts
	}
	texts := func(value any) map[string]*schema.Text {
		out := map[string]*schema.Text{}
		object, _ := value.(document.Object)
		for _, m := range object {
			if m.Value != nil {
				out[m.Key] = text(m.Value)
			}
		}
		return out
	}
	var rest document.Object
	for _, m := range server.Passthrough {
		switch words := list(m.Value); {
		case m.Key == s.Command && len(words) > 0:
			l.Transport, l.Command, l.Args = stdio, words[0], words[1:]
		case m.Key == s.Command && m.Value != nil:
			l.Transport, l.Command = stdio, text(m.Value)
		case m.Key == s.URL && m.Value != nil:
			l.Transport, l.Url = max(l.Transport, http), text(m.Value)
		case m.Key == s.Args:
			l.Args = words
		case m.Key == s.Env:
			l.Env = texts(m.Value)
		case m.Key == s.Headers:
			l.Headers = texts(m.Value)
		case m.Key == s.Cwd && m.Value != nil:
			l.Cwd = text(m.Value)
		case m.Key != s.Command && m.Key != s.URL && m.Key != "type" && !slices.Contains(s.Names, m.Key):
			rest = append(rest, m)
		}
	}
	if word, typed := server.Passthrough.Get("type").(*schema.Text); typed && l.Transport != stdio {
		remote := document.Object{{Key: "type", Value: word.Fill("")}, {Key: s.URL, Value: l.Url.Fill("")}}
		if transport, known := s.Transport(remote); known && transport != stdio {
			l.Transport = s.Decode(remote, false).Launch.Transport
		}
	}
	if s.fromNames != nil {
		if l.Env == nil {
			l.Env = map[string]*schema.Text{}
		}
		if l.Headers == nil {
			l.Headers = map[string]*schema.Text{}
		}
		s.fromNames(document.Map(server.Passthrough, func(_ document.Path, leaf any) any {
			if text, ok := leaf.(*schema.Text); ok {
				return text.Fill("")
			}
			return leaf
		}).(document.Object), l)
	}
	if l.Command != nil || l.Url != nil {
		l.Container = nil
	}
	if l.Transport == stdio {
		l.Url, l.Headers, l.Oauth = nil, nil, nil
	} else {
		l.Command, l.Args, l.Env = nil, nil, nil
	}
	server.Launch, server.Passthrough = l, rest
	return server
}

// LogsIn reports whether a field of an entry configures the client's own OAuth login, or its own source of headers.
func LogsIn(field string) bool {
	return strings.HasPrefix(field, "oauth") || slices.Contains([]string{"auth", "client_id", "scopes", "headersHelper"}, field)
}

// Through returns what the client has to start so that the launcher starts a spec.
func (s *Shape) Through(program string, spec *launcher.Spec) *schema.Launch {
	l := &schema.Launch{Command: schema.Literal(program)}
	if l.Args, l.Env = spec.Encode(); s.Hides {
		for _, name := range spec.Needs() {
			l.Env[name] = schema.Reference(schema.Kind_ENV, name)
		}
	}
	if s.Spelling.Project != "" && spec.Scope == schema.Project {
		l.Env[launcher.StartVariable] = schema.Reference(schema.Kind_PATH, "project")
	}
	return l
}

// Launcher returns the spec of an entry that starts the launcher, or nil for any other.
func (t *Target) Launcher(value any) (*launcher.Spec, error) {
	entry, _ := value.(document.Object)
	s := t.Shape()
	entry = s.plain(entry)
	if args, _ := entry.Get(s.Args).([]any); s.Args != "" && (len(args) == 0 || args[0] != "run") {
		return nil, nil
	}
	words := stringsIn(s.words(entry))
	if !launcher.Is(words) {
		return nil, nil
	}
	env, _ := entry.Get(s.Env).(document.Object)
	return launcher.Parse(words[2:], func(name string) (string, bool) { text, ok := env.Get(name).(string); return text, ok })
}

// Beside returns what an entry that starts the launcher has of its own: its further variables, and its other fields.
func (s *Shape) Beside(entry document.Object, spec *launcher.Spec) (env map[string]*schema.Text, rest document.Object) {
	env = s.Decode(entry, false).Launch.Env
	maps.DeleteFunc(env, func(name string, text *schema.Text) bool {
		return strings.HasPrefix(name, "MCPFORM_") || variable(text, "") == name && slices.Contains(spec.Needs(), name)
	})
	return env, slices.DeleteFunc(slices.Clone(s.plain(entry)), func(m document.Member) bool {
		return slices.Contains([]string{"type", s.Command, s.Args, s.Env}, m.Key) || slices.Contains(s.Names, m.Key) || s.isDefault(m)
	})
}

// AsksByName reports whether an entry has to name the variables that its server is to inherit.
func (s *Shape) AsksByName() bool { return s.Hides || s.byName != nil }
