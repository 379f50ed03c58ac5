package document

import (
	"strconv"
	"strings"
)

// Path is the way to a part of a value.
type Path []Step

// Step is a key of an object, or a position in a list.
type Step struct {
	Key   string
	Index int
	// List is the list that Index is in, and nil for a key.
	List []any
}

// String writes the path as env.TOKEN or args[1].
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.List != nil:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case i > 0:
			b.WriteString("." + step.Key)
		default:
			b.WriteString(step.Key)
		}
	}
	return b.String()
}

// Map returns a copy of a value with each leaf replaced by what f gives for it.
// An empty list or object is a leaf. The path is valid only during the call.
func Map(value any, f func(Path, any) any) any {
	return mapAt(make(Path, 0, 4), value, f)
}

func mapAt(path Path, value any, f func(Path, any) any) any {
	switch v := value.(type) {
	case Object:
		if len(v) > 0 {
			out := make(Object, len(v))
			for i, m := range v {
				out[i] = Member{m.Key, mapAt(append(path, Step{Key: m.Key}), m.Value, f)}
			}
			return out
		}
	case []any:
		if len(v) > 0 {
			out := make([]any, len(v))
			for i, item := range v {
				out[i] = mapAt(append(path, Step{Index: i, List: v}), item, f)
			}
			return out
		}
	}
	return f(path, value)
}

// Walk calls f for each leaf of a value.
func Walk(value any, f func(Path, any)) {
	Map(value, func(path Path, leaf any) any { f(path, leaf); return nil })
}
