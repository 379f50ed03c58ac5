package schema

import (
	"maps"
	"slices"
	"strings"
)

// Literal returns a Text that holds no reference.
func Literal(s string) *Text {
	return &Text{Segments: []*Segment{{Value: s}}}
}

// Reference returns a Text that is one reference.
func Reference(kind Kind, name string) *Text {
	return &Text{Segments: []*Segment{{Kind: kind, Value: name}}}
}

// Join puts texts end to end.
func Join(texts ...*Text) *Text {
	joined := &Text{}
	for _, t := range texts {
		joined.Segments = append(joined.Segments, t.GetSegments()...)
	}
	return joined
}

// Plain returns the text as a string, and whether that is all of it: false means that it holds a reference.
func (x *Text) Plain() (string, bool) {
	return x.Fill(""), !slices.ContainsFunc(x.GetSegments(), func(s *Segment) bool { return s.Kind != Kind_LITERAL })
}

// Fill returns the text with stand in the place of each reference.
func (x *Text) Fill(stand string) string {
	segments := x.GetSegments()
	if len(segments) == 1 && segments[0].Kind == Kind_LITERAL {
		return segments[0].Value
	}
	var b strings.Builder
	for _, s := range segments {
		if s.Kind == Kind_LITERAL {
			b.WriteString(s.Value)
		} else {
			b.WriteString(stand)
		}
	}
	return b.String()
}

// Sensitive reports whether any part of the text derives from a sensitive variable.
func (x *Text) Sensitive() bool {
	return slices.ContainsFunc(x.GetSegments(), (*Segment).GetSensitive)
}

// Value returns an attribute, or with several names one in a block. It is nil if that is unset.
func (x *Server) Value(names ...string) (found *Value) {
	values := x.Values
	for _, name := range names {
		i := slices.IndexFunc(values, func(v *Value) bool { return v.Name == name })
		if i < 0 {
			return nil
		}
		found, values = values[i], values[i].Block
	}
	return found
}

// Text returns a string attribute, or nil if it is unset.
func (x *Server) Text(name string) *Text { return x.Value(name).GetText() }

// List returns a list attribute.
func (x *Server) List(name string) []*Text { return x.Value(name).GetList() }

// Map returns a map attribute.
func (x *Server) Map(name string) map[string]*Text { return x.Value(name).GetMap() }

// Word returns the transport as the language spells it.
func (x Transport) Word() string {
	return [...]string{"stdio", "http", "sse"}[x]
}

// Word returns the type as the language spells it.
func (x Type) Word() string {
	return [...]string{"string", "number", "bool", "list(string)", "map(string)", "block", "any"}[x]
}

// Texts returns every string of the launch, in a fixed order. Those that are unset are nil.
func (x *Launch) Texts() []*Text {
	texts := slices.Concat([]*Text{x.GetCommand(), x.GetCwd(), x.GetUrl()}, x.GetArgs(), x.GetSandbox().GetReadWrite(), x.GetSandbox().GetReadOnly())
	if o := x.GetOauth(); o != nil {
		texts = append(append(texts, o.ClientId, o.ClientSecret), o.Scopes...)
	}
	for _, setting := range x.GetContainer().GetSettings() {
		texts = append(texts, setting.Value)
	}
	for _, named := range []map[string]*Text{x.GetEnv(), x.GetHeaders()} {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			texts = append(texts, named[name])
		}
	}
	return texts
}

// Names returns what the launch's references of one kind refer to, each once.
func (x *Launch) Names(kind Kind) (names []string) {
	for _, text := range x.Texts() {
		for _, s := range text.GetSegments() {
			if s.Kind == kind && !slices.Contains(names, s.Value) {
				names = append(names, s.Value)
			}
		}
	}
	return names
}
