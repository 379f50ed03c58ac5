package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A value is an Object, a []any, a string, a bool, a Literal or nil.

// Object is a value with keys, in the order in which they are written.
type Object []Member

// Member is one key of an Object.
type Member struct {
	Key   string
	Value any
}

// Literal is a JSON token that is kept as written, because Go's types would alter it:
// a number, or a string with half of a surrogate pair.
type Literal string

// Number returns the Literal for f.
func Number(f float64) Literal {
	return Literal(strconv.FormatFloat(f, 'f', -1, 64))
}

// Float returns the literal's value, if it is a number.
func (l Literal) Float() (float64, bool) {
	f, err := strconv.ParseFloat(string(l), 64)
	return f, err == nil
}

// Lookup returns the value of a key, and whether the key is there.
func (o Object) Lookup(key string) (any, bool) {
	for _, m := range o {
		if m.Key == key {
			return m.Value, true
		}
	}
	return nil, false
}

// Get returns the value of a key, or nil.
func (o Object) Get(key string) any {
	value, _ := o.Lookup(key)
	return value
}

// Has reports whether the key is there.
func (o Object) Has(key string) bool {
	_, ok := o.Lookup(key)
	return ok
}

// With returns a copy in which key has the value: in its old place, or else last.
func (o Object) With(key string, value any) Object {
	out := append(make(Object, 0, len(o)+1), o...)
	if i := slices.IndexFunc(out, func(m Member) bool { return m.Key == key }); i >= 0 {
		out[i].Value = value
		return out
	}
	return append(out, Member{key, value})
}

// Without returns a copy that lacks the keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(append(Object{}, o...), func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// Sorted returns a copy in order of key.
func (o Object) Sorted() Object {
	out := append(Object{}, o...)
	slices.SortFunc(out, func(a, b Member) int { return cmp.Compare(a.Key, b.Key) })
	return out
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return []byte(Compact(o)), nil }

// MarshalJSON implements json.Marshaler.
func (l Literal) MarshalJSON() ([]byte, error) { return []byte(l), nil }

// Canonical returns text that is the same for two values exactly when they mean the same:
// the order of keys and the spelling of numbers do not count. Stored digests depend on it.
func Canonical(value any) string {
	return string(style{colon: ":", canonical: true}.append(make([]byte, 0, 128), value, ""))
}

// Equal reports whether two values mean the same.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	case Object:
		y, ok := b.(Object)
		if ok && len(x) == len(y) && !slices.EqualFunc(x, y, func(a, b Member) bool { return a.Key == b.Key }) {
			x, y = x.Sorted(), y.Sorted()
		}
		return ok && slices.EqualFunc(x, y, func(a, b Member) bool { return a.Key == b.Key && Equal(a.Value, b.Value) })
	case Literal:
		y, ok := b.(Literal)
		return ok && x.canonical() == y.canonical()
	}
	return a == b
}

func (l Literal) canonical() Literal {
	if strings.ContainsAny(string(l), ".eE") {
		if f, ok := l.Float(); ok {
			return Number(f)
		}
	}
	return l
}

// Compact returns a value as JSON on one line.
func Compact(value any) string {
	return string(style{colon: ":"}.append(make([]byte, 0, 128), value, ""))
}

// Pretty returns a value as JSON, indented by two spaces.
func Pretty(value any) string {
	return string(defaultStyle.append(nil, value, ""))
}

// Decode reads a value from JSON text.
func Decode(text string) (any, error) {
	root, _, err := scanJSON([]byte(text), 0, everything)
	return root.Value(), err
}

// style is a way to lay JSON out. Without a unit of indentation, everything goes on one line.
type style struct {
	eol, unit, colon string
	canonical        bool
}

var defaultStyle = style{eol: "\n", unit: "  ", colon: ": "}

func (s style) inline() style {
	s.unit = ""
	return s
}

// space is what follows a comma within a line.
func (s style) space() string {
	if strings.HasSuffix(s.colon, " ") {
		return " "
	}
	return ""
}

// append lays out a value that starts on a line with the given indentation.
func (s style) append(b []byte, value any, indent string) []byte {
	switch v := value.(type) {
	case string:
		b, _ = jsontext.AppendQuote(b, v) // Text that is not UTF-8 is refused where it comes in.
		return b
	case bool:
		return strconv.AppendBool(b, v)
	case Literal:
		if s.canonical {
			v = v.canonical()
		}
		return append(b, v...)
	case []any:
		return s.sequence(b, "[]", len(v), indent, func(b []byte, i int, indent string) []byte { return s.append(b, v[i], indent) })
	case Object:
		if s.canonical {
			v = v.Sorted()
		}
		return s.sequence(b, "{}", len(v), indent, func(b []byte, i int, indent string) []byte { return s.member(b, v[i], indent) })
	}
	return append(b, "null"...)
}

func (s style) member(b []byte, m Member, indent string) []byte {
	b, _ = jsontext.AppendQuote(b, m.Key)
	return s.append(append(b, s.colon...), m.Value, indent)
}

func (s style) sequence(b []byte, brackets string, n int, indent string, item func([]byte, int, string) []byte) []byte {
	b = append(b, brackets[0])
	inner := indent + s.unit
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		if s.unit != "" {
			b = append(append(b, s.eol...), inner...)
		} else if i > 0 {
			b = append(b, s.space()...)
		}
		b = item(b, i, inner)
	}
	if n > 0 && s.unit != "" {
		b = append(append(b, s.eol...), indent...)
	}
	return append(b, brackets[1])
}

// List returns items as the value of an array.
func List[T any](items []T) []any {
	out := make([]any, len(items))
	for i, item := range items {
		out[i] = item
	}
	return out
}
