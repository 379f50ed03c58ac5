package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
)

// A segment of a path is a key, or an element's index or name.
type segment struct {
	text    string
	element bool
}

func spell(path []segment) string {
	var b strings.Builder
	for _, s := range path {
		switch plain := s.text != "" && !strings.ContainsAny(s.text, `.[]"* `); {
		case !plain:
			fmt.Fprintf(&b, "[%q]", s.text)
		case s.element:
			fmt.Fprintf(&b, "[%s]", s.text)
		default:
			b.WriteString("." + s.text)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// A Pattern stands for paths, and all below them.
type Pattern []string

// ParsePattern reads a path as a diff prints it. In a key, * is any text; alone, ** is any number of keys.
// One that does not start with result, error or params may start at any depth.
func ParsePattern(text string) (p Pattern, err error) {
	for rest := strings.TrimPrefix(strings.TrimPrefix(text, "$."), "."); rest != "" || p == nil; rest = strings.TrimPrefix(rest, ".") {
		var key string
		var ok bool
		switch {
		case strings.HasPrefix(rest, `["`):
			quoted, _ := strconv.QuotedPrefix(rest[1:])
			key, err = strconv.Unquote(quoted)
			rest, ok = strings.CutPrefix(rest[1+len(quoted):], "]")
			ok = ok && err == nil
		case strings.HasPrefix(rest, "["):
			if key, rest, ok = strings.Cut(rest[1:], "]"); key == "" {
				key = "*"
			}
		default:
			end := strings.IndexAny(rest+".", ".[")
			key, rest, ok = rest[:end], rest[end:], end > 0
		}
		if p = append(p, key); !ok {
			return nil, diag.New(fmt.Sprintf("%q is not a path", text), "Write it as the diff does, such as result.content[*].text, or give only the last key.")
		}
	}
	if !slices.Contains([]string{"result", "error", "params"}, p[0]) {
		p = slices.Insert(p, 0, "**")
	}
	return p, nil
}

func (p Pattern) matches(path []segment) bool {
	// reached[i] says that the pattern so far stands for the first i segments.
	reached := make([]bool, len(path)+1)
	reached[0] = true
	for _, key := range p {
		if key == "**" {
			for i := range path {
				reached[i+1] = reached[i+1] || reached[i]
			}
			continue
		}
		parts := strings.Split(key, "*")
		for i, s := range slices.Backward(path) {
			reached[i+1] = reached[i] && fits(parts, s.text)
		}
		reached[0] = false
	}
	return slices.Contains(reached, true)
}

// fits reports whether a text is some parts, with anything between them.
func fits(parts []string, text string) bool {
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
