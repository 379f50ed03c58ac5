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
	if len(p) == 1 && p[0].List == nil {
		return p[0].Key
	}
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
	return mapAt(make(Path, 0, 2), value, f)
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

// Walk calls f for each leaf of a value, in the order of Map.
func Walk(value any, f func(Path, any)) {
	walkAt(make(Path, 0, 2), value, f)
}

func walkAt(path Path, value any, f func(Path, any)) {
	object, _ := value.(Object)
	for _, m := range object {
		walkAt(append(path, Step{Key: m.Key}), m.Value, f)
	}
	list, _ := value.([]any)
	for i, item := range list {
		walkAt(append(path, Step{Index: i, List: list}), item, f)
	}
	if len(object)+len(list) == 0 {
		f(path, value)
	}
}
