// Package toolpin is what a server tells a model, its tools and instructions, in the form that is pinned and compared.
package toolpin

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/document"
)

// Limits on what is pinned of one server.
const (
	MaxBytes = 4_000_000
	MaxDepth = 100
)

// linesKey is the one key of an object that stands for a text of several lines.
const linesKey = "$lines"

// Set is a server's tools and instructions, with nothing of one machine in them.
type Set struct {
	Instructions string
	// Tools holds the definitions by name, without it.
	Tools map[string]any
	// Only is the server's filter at the time, sorted. It is nil if all tools counted.
	Only []string
}

// Offered returns the set of what a server has listed.
func Offered(instructions string, tools []json.RawMessage, only []string, m *Machine) (*Set, error) {
	s, size := &Set{Instructions: m.scrub(instructions), Tools: map[string]any{}, Only: Filter(only)}, len(instructions)
	for _, raw := range tools {
		size += len(raw)
	}
	if size > MaxBytes {
		return nil, fmt.Errorf("its tools and instructions have %d bytes, and a pin holds at most %d MB", size, MaxBytes/1_000_000)
	}
	for _, raw := range tools {
		name, definition, err := m.read(raw)
		if err != nil {
			return nil, err
		} else if other, twice := s.Tools[name]; twice && !document.Equal(other, definition) {
			return nil, fmt.Errorf("it lists two different tools called %q", name)
		}
		s.Tools[name] = definition
	}
	return s, nil
}

// Filter returns a server's tools attribute in the form of Only.
func Filter(only []string) []string {
	if only == nil {
		return nil
	}
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(only)))...)
}

// Fits reports whether the set was made under this filter.
func (s *Set) Fits(only []string) bool {
	return (s.Only == nil) == (only == nil) && slices.Equal(s.Only, Filter(only))
}

// Under returns the set for another filter. The tools that only the new filter lets in come from offered, if there is one.
func (s *Set) Under(only []string, offered *Set) *Set {
	out := &Set{Instructions: s.Instructions, Tools: maps.Clone(s.Tools), Only: Filter(only)}
	maps.DeleteFunc(out.Tools, func(name string, _ any) bool { return only != nil && !slices.Contains(only, name) })
	if offered != nil && s.Only != nil {
		for name, definition := range offered.Tools {
			if out.Tools[name] == nil && !slices.Contains(s.Only, name) {
				out.Tools[name] = definition
			}
		}
	}
	return out
}

// read takes a tool as a server lists it.
func (m *Machine) read(raw []byte) (name string, definition any, err error) {
	value, _ := document.Decode(strings.ToValidUTF8(string(raw), "\uFFFD"))
	tool, _ := value.(document.Object)
	name, named := tool.Get("name").(string)
	if !named {
		return "", nil, errors.New("it lists a tool without a name")
	}
	name = m.scrub(name)
	// Clients differ in which of the two they would read.
	if !jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return name, nil, fmt.Errorf("its tool %q has a key twice", name)
	}
	document.Walk(tool, func(path document.Path, _ any) {
		if len(path) > MaxDepth && err == nil {
			err = fmt.Errorf("its tool %q is nested more than %d deep", name, MaxDepth)
		}
	})
	return name, normal(tool.Without("name"), "", m.scrub), err
}

// normal passes every text of a value through f, and sorts the keys, and the lists that JSON Schema reads as sets.
func normal(value any, key string, f func(string) string) any {
	switch v := value.(type) {
	case string:
		return f(v)
	case document.Literal:
		if text := f(string(v)); text != string(v) {
			return text
		}
	case document.Object:
		out := make(document.Object, len(v))
		for i, m := range v {
			out[i] = document.Member{Key: f(m.Key), Value: normal(m.Value, m.Key, f)}
		}
		return out.Sorted()
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = normal(item, "", f)
		}
		if key == "required" || key == "enum" || key == "type" {
			slices.SortFunc(out, func(a, b any) int { return strings.Compare(document.Canonical(a), document.Canonical(b)) })
		}
		return out
	}
	return value
}

// Stored returns the set as a record keeps it.
func (s *Set) Stored() document.Object {
	var stored document.Object
	if s.Instructions != "" {
		stored = stored.With("instructions", fold(s.Instructions))
	}
	if s.Only != nil {
		only := []any{}
		for _, name := range s.Only {
			only = append(only, name)
		}
		stored = stored.With("only", only)
	}
	tools := document.Object{}
	for _, name := range slices.Sorted(maps.Keys(s.Tools)) {
		tools = append(tools, document.Member{Key: name, Value: fold(s.Tools[name])})
	}
	return stored.With("tools", tools)
}

// Read returns the set that was stored, or nil if the value is none.
func Read(value any) *Set {
	stored, _ := value.(document.Object)
	tools, ok := stored.Get("tools").(document.Object)
	if !ok {
		return nil
	}
	s := &Set{Tools: map[string]any{}}
	s.Instructions, _ = unfold(stored.Get("instructions")).(string)
	if only, ok := stored.Get("only").([]any); ok {
		s.Only = Filter(texts(only))
	}
	for _, m := range tools {
		if s.Tools[m.Key], ok = unfold(m.Value).(document.Object); !ok {
			return nil
		}
	}
	return s
}

func texts(items []any) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i], _ = item.(string)
	}
	return out
}

// fold writes each text of several lines as a list of them, so that a diff of the record shows the one that changed.
// A server's own key that could be taken for linesKey gets one more $.
func fold(value any) any {
	if text, ok := value.(string); ok && strings.Contains(text, "\n") {
		var lines []any
		for line := range strings.SplitSeq(text, "\n") {
			lines = append(lines, line)
		}
		return document.Object{{Key: linesKey, Value: lines}}
	}
	return descend(value, fold, func(key string) string { return "$" + key })
}

func unfold(value any) any {
	if object, ok := value.(document.Object); ok && len(object) == 1 {
		if lines, ok := object.Get(linesKey).([]any); ok {
			return strings.Join(texts(lines), "\n")
		}
	}
	return descend(value, unfold, func(key string) string { return key[1:] })
}

// descend passes the parts of a value through f, and its keys that resemble linesKey through rename.
func descend(value any, f func(any) any, rename func(string) string) any {
	switch v := value.(type) {
	case document.Object:
		out := make(document.Object, len(v))
		for i, m := range v {
			if out[i] = (document.Member{Key: m.Key, Value: f(m.Value)}); strings.HasPrefix(m.Key, "$") && "$"+strings.TrimLeft(m.Key, "$") == linesKey {
				out[i].Key = rename(m.Key)
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = f(item)
		}
		return out
	}
	return value
}
