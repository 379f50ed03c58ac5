package client

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Shape is how a client writes one server.
type Shape struct {
	// Types holds the transports that the client has, each with its word in the field "type", or "" for none.
	Types map[schema.Transport]string
	// Synonyms holds other words for those in Types.
	Synonyms map[string]string
	// The names of the fields; "" if the client has no such field.
	Command, Args, Env, Cwd, URL, Headers, Timeout, Tools string
	TimeoutUnit                                           time.Duration
	// Kept lists the fields that the client adds by itself. They are not drift, and they survive an update.
	Kept []string
	// Defaults holds the fields that mean the same when left out. So does any empty list or map of those named above.
	Defaults document.Object
	Spelling Spelling
	// Reserved lists the names that the client refuses.
	Reserved []string

	// invalid gives further reasons for which the client skips an entry.
	invalid func(document.Object) string
}

func (s *Shape) normal(entry, declared document.Object) document.Object {
	out := make(document.Object, 0, len(entry))
	for _, m := range entry {
		if word, ok := m.Value.(string); ok && m.Key == "type" && s.Synonyms[word] != "" {
			m.Value = s.Synonyms[word]
		}
		if !s.isDefault(m) && (!slices.Contains(s.Kept, m.Key) || declared.Has(m.Key)) {
			out = append(out, m)
		}
	}
	if word, ok := out.Get("type").(string); ok && word == s.Types[schema.Transport_STDIO] && out.Has(s.Command) {
		return out.Without("type")
	}
	return out
}

func (s *Shape) isDefault(m document.Member) bool {
	switch value := m.Value.(type) {
	case []any:
		if len(value) == 0 && m.Key == s.Args {
			return true
		}
	case document.Object:
		if len(value) == 0 && (m.Key == s.Env || m.Key == s.Headers) {
			return true
		}
	}
	fallback, ok := s.Defaults.Lookup(m.Key)
	return ok && document.Equal(fallback, m.Value)
}

func (s *Shape) merge(declared, found document.Object) document.Object {
	for _, m := range found {
		if slices.Contains(s.Kept, m.Key) && !declared.Has(m.Key) {
			declared = declared.With(m.Key, m.Value)
		}
	}
	return declared
}

// Transport returns how the client would reach an entry's server, and false if it could not tell.
func (s *Shape) Transport(entry document.Object) (schema.Transport, bool) {
	value, typed := entry.Lookup("type")
	word, _ := value.(string)
	if synonym := s.Synonyms[word]; synonym != "" {
		word = synonym
	}
	if !typed && entry.Has(s.Command) {
		return schema.Transport_STDIO, true
	}
	for _, transport := range []schema.Transport{schema.Transport_STDIO, schema.Transport_HTTP, schema.Transport_SSE} {
		if want, ok := s.Types[transport]; ok && word != "" && word == want {
			return transport, true
		}
	}
	return 0, false
}

// Invalid returns why the client skips an entry, or "". It quotes no value but the type.
func (s *Shape) Invalid(name string, value any) string {
	entry, ok := value.(document.Object)
	if !ok {
		return "it is not an object"
	}
	if slices.Contains(s.Reserved, name) {
		return "its name is reserved"
	}
	transport, known := s.Transport(entry)
	switch word, _ := entry.Get("type").(string); {
	case known, word == "ws" && s.invalid != nil:
	case entry.Has("type"):
		return fmt.Sprintf("its type is not one of %s", strings.Join(s.typeWords(), ", "))
	case entry.Has(s.URL):
		return fmt.Sprintf("it has %s but no type", s.URL)
	default:
		return fmt.Sprintf("it has neither %s nor %s", s.Command, s.URL)
	}
	checks := []fieldCheck{{s.URL, "a string", true, isString}, {s.Headers, "a map of strings", false, isStringMap}}
	if known && transport == schema.Transport_STDIO {
		checks = []fieldCheck{
			{s.Command, "a string that is not empty", true, func(v any) bool { return isString(v) && v != "" }},
			{s.Args, "a list of strings", false, isStringList}, {s.Env, "a map of strings", false, isStringMap},
		}
	}
	if reason := checkFields(entry, "", checks); reason != "" || s.invalid == nil {
		return reason
	}
	return s.invalid(entry)
}

func (s *Shape) typeWords() []string {
	var words []string
	for _, word := range s.Types {
		if word != "" {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

type fieldCheck struct {
	field, want string
	required    bool
	ok          func(any) bool
}

func checkFields(object document.Object, prefix string, checks []fieldCheck) string {
	for _, c := range checks {
		if value, found := object.Lookup(c.field); c.field != "" && (found || c.required) && !c.ok(value) {
			return fmt.Sprintf("%s%s is not %s", prefix, c.field, c.want)
		}
	}
	return ""
}

func is[T any](value any) bool { _, ok := value.(T); return ok }

func isString(value any) bool {
	literal, _ := value.(document.Literal)
	return is[string](value) || strings.HasPrefix(string(literal), `"`)
}

func isStringList(value any) bool {
	items, ok := value.([]any)
	return ok && !slices.ContainsFunc(items, func(item any) bool { return !isString(item) })
}

func isStringMap(value any) bool {
	object, ok := value.(document.Object)
	return ok && !slices.ContainsFunc(object, func(m document.Member) bool { return !isString(m.Value) })
}

func isPositiveInteger(value any) bool {
	literal, _ := value.(document.Literal)
	f, ok := literal.Float()
	return ok && f > 0 && f == float64(int64(f))
}
