package client

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
)

// BadName returns why the client refuses a name, or "".
func (s *Shape) BadName(name string) string {
	if slices.Contains(s.Reserved, name) {
		return "its name is reserved"
	}
	if s.badName != nil {
		return s.badName(name)
	}
	return ""
}

// Invalid returns why the client cannot load an entry, or "". It quotes none of the entry's values.
func (s *Shape) Invalid(name string, value any) string {
	entry, ok := value.(document.Object)
	switch {
	case !ok:
		return "it is not an object"
	case s.Builtin(entry):
		return ""
	case s.BadName(name) != "":
		return s.BadName(name)
	}
	entry = s.plain(entry)
	transport, known := s.Transport(entry)
	switch {
	case known:
	case s.URL == "" && entry.Has("url"):
		return "it has a url, and this client only starts programs"
	case entry.Has("type") && len(s.typeWords()) > 0:
		return "its type is not one of " + strings.Join(s.typeWords(), ", ")
	case s.URL != "" && entry.Has(s.URL):
		return fmt.Sprintf("it has %s but no type", s.URL)
	default:
		return "it has no " + strings.TrimSuffix(s.Command+" or "+s.URL, " or ")
	}
	checks := []fieldCheck{{s.URL, "a string", true, isString}, {s.Headers, "a map of strings", false, isStringMap}}
	if transport == stdio {
		checks = []fieldCheck{
			{s.Command, "a string that is not empty", true, func(v any) bool { return isString(v) && v != "" }},
			{s.Args, "a list of strings", false, isStringList}, {s.Env, "a map of strings", false, isStringMap},
		}
		if s.Args == "" {
			checks[0] = fieldCheck{s.Command, "a list of strings", true, func(v any) bool { return isStringList(v) && len(v.([]any)) > 0 }}
		}
		if s.lax {
			checks[2].ok = is[document.Object]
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
