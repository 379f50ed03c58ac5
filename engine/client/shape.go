package client

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

const (
	stdio = schema.Transport_STDIO
	http  = schema.Transport_HTTP
	sse   = schema.Transport_SSE
)

type types = map[schema.Transport]string

// Shape is how a client writes one server.
type Shape struct {
	// Types holds the transports that the client has, each with its word in the field "type", or "" for none.
	Types types
	// Synonyms holds other words for those in Types.
	Synonyms map[string]string
	// Untyped is the word that a remote entry without a type is read as.
	Untyped string
	// The names of the fields; "" if the client has no such field. Without Args, Command is a list.
	Command, Args, Env, Cwd, URL, Headers, Timeout, Tools string
	// Aliases holds other names for fields.
	Aliases                 map[string]string
	TimeoutUnit, MaxTimeout time.Duration
	Spelling                Spelling
	// Off is the field that switches an entry off. Its opposite is a default.
	Off document.Member
	// Defaults holds the fields that mean the same when left out. So does any empty list or map of those named here.
	Defaults document.Object
	// Kept lists the fields that the client adds by itself. They are not drift, and they survive an update.
	Kept []string
	// Tokens lists the kept fields that hold a login, which is good for one URL only.
	Tokens []string
	// Names lists the fields that hold names of variables, which the client looks up.
	Names []string
	// Reserved lists the names that the client refuses.
	Reserved []string
	// Merges says that the client merges entries of one name across scopes, key by key.
	Merges bool
	// Hides says that servers do not get the client's whole environment.
	Hides bool
	// Inlines says that the client is known to write the values of references into its file.
	Inlines bool

	// oauth names the fields of a registered OAuth client.
	oauth oauthFields
	// lax says that the types of values in env are not known to matter.
	lax bool
	// required gives the fields that have to be written even though they say nothing.
	required func(name string, remote bool) document.Object
	// unfold rewrites an entry's other layouts to the one described here.
	unfold func(document.Object) document.Object
	// byName moves references that the client cannot spell into its Names fields, and fromNames takes them out again.
	byName    func(*encoder, *schema.Launch) *schema.Launch
	fromNames func(document.Object, *schema.Launch)
	// invalid gives further reasons for which the client skips an entry, and badName for which it refuses a name.
	invalid func(document.Object) string
	badName func(string) string
	// builtin recognises an entry that is part of the client, or no server at all.
	builtin func(document.Object) bool
}

// plain returns an entry with one name for each field.
func (s *Shape) plain(entry document.Object) document.Object {
	if s.unfold != nil {
		entry = s.unfold(entry)
	}
	for alias, field := range s.Aliases {
		if value, ok := entry.Lookup(alias); ok && !entry.Has(field) {
			entry = entry.Without(alias).With(field, value)
		}
	}
	return entry
}

func (s *Shape) normal(entry, declared document.Object) document.Object {
	entry = s.plain(entry)
	transport, known := s.Transport(entry)
	out := make(document.Object, 0, len(entry)+1)
	if word := s.Types[transport]; known && transport != stdio && word != "" {
		out = append(out, document.Member{Key: "type", Value: s.word(word)})
	}
	for _, m := range entry {
		if known && m.Key == "type" || s.isDefault(m) || s.keeps(m.Key) && !declared.Has(m.Key) {
			continue
		}
		if names, ok := m.Value.([]any); ok && slices.Contains(s.Names, m.Key) {
			m.Value = slices.SortedFunc(slices.Values(names), func(a, b any) int { return cmp.Compare(document.Compact(a), document.Compact(b)) })
		} else if s.Spelling.Bare && s.Spelling.expands(s.Attribute(m.Key)) {
			m.Value = document.Map(m.Value, func(_ document.Path, leaf any) any { return s.Spelling.Braced(leaf) })
		}
		out = append(out, m)
	}
	return out
}

func (s *Shape) keeps(field string) bool {
	return slices.Contains(s.Kept, field) || slices.Contains(s.Tokens, field)
}

func (s *Shape) word(word string) string {
	if synonym, ok := s.Synonyms[word]; ok {
		return synonym
	}
	return word
}

func (s *Shape) isDefault(m document.Member) bool {
	switch value := m.Value.(type) {
	case []any:
		if len(value) == 0 && (m.Key == s.Args || slices.Contains(s.Names, m.Key)) {
			return true
		}
	case document.Object:
		if len(value) == 0 && (m.Key == s.Env || m.Key == s.Headers || slices.Contains(s.Names, m.Key)) {
			return true
		}
	case bool:
		if m.Key == s.Off.Key && value != s.Off.Value {
			return true
		}
	}
	return s.listedDefault(m)
}

func (s *Shape) listedDefault(m document.Member) bool {
	return slices.ContainsFunc(s.Defaults, func(d document.Member) bool { return d.Key == m.Key && document.Equal(d.Value, m.Value) })
}

func (s *Shape) merge(name string, declared, found document.Object) document.Object {
	was, _ := s.Transport(s.plain(found))
	is, _ := s.Transport(declared)
	sameURL := document.Equal(s.plain(found).Get(s.URL), declared.Get(s.URL))
	for _, m := range found {
		// A default of another transport can be fatal, even if it is empty.
		keep := slices.Contains(s.Kept, m.Key) || slices.Contains(s.Tokens, m.Key) && sameURL || s.isDefault(m) && (was == stdio) == (is == stdio)
		if keep && !declared.Has(m.Key) {
			declared = declared.With(m.Key, m.Value)
		}
	}
	if s.required != nil {
		for _, m := range s.required(name, is != stdio) {
			if !declared.Has(m.Key) {
				declared = declared.With(m.Key, m.Value)
			}
		}
	}
	return declared
}

// Transport returns how the client would reach an entry's server, and false if it could not tell.
func (s *Shape) Transport(entry document.Object) (schema.Transport, bool) {
	value, typed := entry.Lookup("type")
	word, isWord := value.(string)
	switch {
	case typed && !isWord:
		return stdio, false
	case !typed && entry.Has(s.Command):
		return stdio, true
	case !typed && (s.URL == "" || !entry.Has(s.URL)):
		return stdio, false
	case !typed:
		word = s.Untyped
	}
	for _, transport := range []schema.Transport{stdio, http, sse} {
		want, ok := s.Types[transport]
		// A client that writes no type ignores one.
		ignored := want == "" && (transport == stdio) == entry.Has(s.Command)
		if ok && (ignored || want != "" && s.word(word) == s.word(want)) {
			return transport, true
		}
	}
	return stdio, false
}

// Builtin reports whether an entry is part of the client itself, or no server at all. mcpform never touches one.
func (s *Shape) Builtin(value any) bool {
	entry, ok := value.(document.Object)
	return ok && s.builtin != nil && s.builtin(entry)
}

// SwitchedOff reports whether an entry says that it is off.
func (s *Shape) SwitchedOff(entry document.Object) bool {
	return s.Off.Key != "" && document.Equal(entry.Get(s.Off.Key), s.Off.Value)
}
