package client

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
)

// Text returns a leaf of an entry as the masker needs it, and false if it cannot hold a secret.
func (t *Target) Text(path document.Path, leaf any) (mask.Text, bool) {
	var text mask.Text
	switch v := leaf.(type) {
	case string:
		text.Value = v
	case document.Literal:
		text.Value = string(v)
	default:
		return text, false
	}
	// Through a link, clients that spell differently can share a file.
	for i, r := range t.Readers {
		if text.References == nil && (i == 0 || r.Shape.Spelling.Open != t.Shape().Spelling.Open) {
			text.References = r.Shape.Spelling.References(text.Value)
		}
	}
	if text.References == nil {
		text.References = launcher.References(text.Value)
	}
	// Some clients expand more than variables: ${input:token}, ${workspaceFolder}, {file:token}.
	for _, open := range t.Shape().Spelling.Mangles {
		before, rest, _ := strings.Cut(text.Value, open)
		if end := strings.Index(rest, "}"); end >= 0 && text.References == nil {
			text.References = []mask.Reference{{Start: len(before), End: len(before) + len(open) + end + 1}}
		}
	}
	if len(path) == 0 || slices.Contains(t.Shape().Names, path[0].Key) {
		return text, true
	}
	text.Name = NameAt(path, text.Value)
	return text, true
}

// NameAt returns the name that a value goes under: its key or, for an argument, the flag before it.
func NameAt(path document.Path, value string) string {
	switch last := path[len(path)-1]; {
	case last.List == nil:
		return strings.TrimPrefix(strings.TrimPrefix(last.Key, launcher.EnvPrefix), launcher.HeaderPrefix)
	case last.Index > 0:
		if flag, _ := last.List[last.Index-1].(string); TakesValue(flag, value) {
			return flag
		}
	}
	return ""
}

// TakesValue reports whether an argument could be a flag, with the next as its value.
func TakesValue(flag, next string) bool {
	return strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && !strings.HasPrefix(next, "--")
}

// IsPlaceholder reports whether a text is all one thing that a client fills in, such as ${input:token}.
func IsPlaceholder(text string) bool {
	return (strings.HasPrefix(text, "${") || strings.HasPrefix(text, "{file:")) && strings.Index(text, "}") == len(text)-1
}

// Private reports whether a path is in an entry's environment or headers, in any client's spelling.
func Private(path document.Path) bool {
	return slices.ContainsFunc(path, func(step document.Step) bool {
		return slices.Contains([]string{"env", "envs", "environment", "headers", "http_headers"}, step.Key)
	})
}

// Summary returns an entry's transport, and its command line or URL.
func (t *Target) Summary(value any) (transport, line string) {
	entry, _ := value.(document.Object)
	s := t.Shape()
	if t.Role == Switch {
		return "", "switched off in this project"
	}
	kind, known := s.Transport(entry)
	if known {
		transport = kind.Word()
	}
	if url, ok := entry.Get(s.URL).(string); ok && transport != "stdio" {
		return transport, url
	}
	var words []string
	document.Walk(s.words(entry), func(_ document.Path, leaf any) {
		if word, ok := leaf.(string); ok {
			if word == "" || strings.ContainsAny(word, " \t\n\"") {
				word = document.Compact(word)
			}
			words = append(words, word)
		}
	})
	if launcher.Is(words) { // The row that this goes in says what the first flags do.
		for words = slices.Delete(words, 2, 3); len(words) > 2 && (strings.HasPrefix(words[2], "--name=") || strings.HasPrefix(words[2], "--scope=")); {
			words = slices.Delete(words, 2, 3)
		}
	}
	return transport, strings.Join(words, " ")
}

// InSummary reports whether Summary shows the field at a path.
func (t *Target) InSummary(path string) bool {
	field, _, _ := strings.Cut(path, "[")
	s := t.Shape()
	return t.Role == Switch || field == "type" || field == s.Command || field == s.Args || field == s.URL
}

// Program returns the program that an entry starts, or "" if it starts none or a variable decides.
func (t *Target) Program(value any) string {
	entry, _ := value.(document.Object)
	program, _ := t.Shape().words(entry)[0].(string)
	if strings.ContainsAny(program, "${") {
		return ""
	}
	return program
}
