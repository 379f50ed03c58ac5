package client

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Start is one thing that an entry could make a client run or reach.
type Start struct {
	// Field is the one that names it.
	Field string
	// Launch is nil if it is a Script for a shell.
	Launch *schema.Launch
	Script *schema.Text
}

// Starts returns all that an entry names, whatever its type says and whether or not it is valid, since versions of
// a client differ in what they take. Whatever the client fills in is a reference. envFile counts as a variable.
func (s *Shape) Starts(entry document.Object) (starts []Start) {
	if nested, ok := entry.Get("transport").(document.Object); ok {
		starts = s.Starts(nested)
	}
	l := &schema.Launch{Env: map[string]*schema.Text{}}
	field, args := s.Command, entry.Get("args")
	env, _ := s.plain(entry).Get(s.Env).(document.Object)
	switch command := entry.Get(s.Command).(type) {
	case nil:
		field = "args"
	case []any:
		l.Command, args = s.filled("command", append(slices.Clip(command), nil)[0]), command[min(1, len(command)):]
	case document.Object: // As Zed once had it.
		inner, _ := command.Get("env").(document.Object)
		l.Command, args, env = s.filled("command", command.Get("path")), command.Get("args"), slices.Concat(env, inner)
	default:
		l.Command = s.filled("command", command)
	}
	words, isList := args.([]any)
	if !isList && args != nil {
		words = []any{args}
	}
	for _, word := range words {
		l.Args = append(l.Args, s.filled("args", word))
	}
	for _, m := range env {
		l.Env[m.Key] = s.filled("env", m.Value)
	}
	remote := false
	for _, m := range entry {
		switch {
		case m.Value == nil:
		case m.Key == "envFile":
			l.Env[m.Key] = s.filled("env", m.Value)
		case m.Key == "cwd":
			l.Cwd = s.filled("cwd", m.Value)
		case slices.Contains([]string{s.URL, "url", "httpUrl", "serverUrl", "uri"}, m.Key):
			starts, remote = append(starts, Start{Field: m.Key, Launch: &schema.Launch{Transport: http, Url: s.filled("url", m.Value)}}), true
		case strings.HasSuffix(strings.ToLower(m.Key), "helper"):
			starts = append(starts, Start{Field: m.Key, Script: s.filled("command", m.Value)})
		}
	}
	if l.Command != nil || !remote {
		starts = append(starts, Start{Field: field, Launch: l})
	}
	return starts
}

// filled reads a value as Spelling.Parse does, with a reference for each of the client's other placeholders too.
func (s *Shape) filled(attribute string, value any) *schema.Text {
	written, ok := value.(string)
	if !ok {
		written = document.Compact(value)
	}
	text := &schema.Text{}
	for _, segment := range s.Spelling.Parse(written, attribute, true).Segments {
		for _, open := range s.Spelling.Mangles {
			if before, rest, found := strings.Cut(segment.Value, open); found && segment.Kind == schema.Kind_LITERAL && open != "$$" {
				// Up to the last brace, which covers several, and one within another.
				text = schema.Join(text, schema.Literal(before), schema.Reference(schema.Kind_ENV, ""))
				segment = &schema.Segment{Value: rest[strings.LastIndexByte(rest, '}')+1:]}
			}
		}
		text.Segments = append(text.Segments, segment)
	}
	return text
}
