package document

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// yamlText finds the bytes of values that the library has parsed, for which it gives only a line and a column.
type yamlText struct {
	source
	lines []int
	// The last position that was asked for, so that a long line is walked once.
	line, column, at int
}

// yamlBreaks are the characters that end a line for the library.
const yamlBreaks = "\n\r\u0085\u2028\u2029"

func newYAMLText(data []byte, start int) *yamlText {
	t := &yamlText{source: data, lines: []int{start}}
	for i, r := range string(data) {
		if r == '\n' || (r < ' ' || r > '~') && strings.ContainsRune(yamlBreaks, r) && !t.breakAt(i) {
			t.lines = append(t.lines, i+utf8.RuneLen(r))
		}
	}
	return t
}

// unreadable returns the offset of the first character that YAML does not allow, or -1.
func (t *yamlText) unreadable() int {
	for at := 0; at < len(t.source); {
		r, size := utf8.DecodeRune(t.source[at:])
		control := r < ' ' && !t.oneOf(at, "\t\r\n") || r >= 0x7f && r < 0xa0 && r != 0x85
		if control || r == utf8.RuneError && size == 1 || r == 0xfffe || r == 0xffff {
			return at
		}
		at += size
	}
	return -1
}

func (t *yamlText) lineOffset(line int) int {
	if line > len(t.lines) {
		return len(t.source)
	}
	return t.lines[max(line, 1)-1]
}

func (t *yamlText) offset(y *yaml.Node) int {
	if y.Line != t.line || y.Column < t.column {
		t.line, t.column, t.at = y.Line, 1, t.lineOffset(y.Line)
	}
	for ; t.column < y.Column; t.column++ {
		_, size := utf8.DecodeRune(t.source[t.at:])
		t.at += size
	}
	return t.at
}

// skipProperties returns where a value's anchor and tag end.
func (t *yamlText) skipProperties(at int, y *yaml.Node) int {
	anchor, tag := y.Anchor != "", y.Style&yaml.TaggedStyle != 0
	for anchor || tag {
		switch next := t.skipSpace(at); {
		case anchor && t.oneOf(next, "&"):
			at, anchor = min(next+1+len(y.Anchor), len(t.source)), false
		case t.oneOf(next, "!"):
			for at, tag = next, false; at < len(t.source) && !t.oneOf(at, " \t\r\n"); {
				at++
			}
		default:
			return at
		}
	}
	return at
}

// scalarEnd returns where a scalar ends, given where its properties do.
func (t *yamlText) scalarEnd(at int, y *yaml.Node) int {
	switch {
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return t.quotedEnd(t.skipSpace(at))
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		text := strings.TrimRight(y.Value, " \t\n")
		at = t.endOfLine(t.skipText(t.endOfLine(t.skipSpace(at)), text))
		blanks := strings.Count(y.Value[len(text):], "\n")
		if text != "" {
			blanks--
		}
		for ; blanks > 0; blanks-- {
			at = t.endOfLine(t.nextLine(at))
		}
		return at
	case y.Value == "":
		return at
	}
	return t.skipText(t.skipSpace(at), y.Value)
}

// skipText passes over text that has no escapes, and so differs from its source only in white space.
func (t *yamlText) skipText(at int, text string) int {
	for i := range len(text) {
		if c := text[i]; c > ' ' {
			for at < len(t.source) && t.source[at] != c {
				at++
			}
			at = min(at+1, len(t.source))
		}
	}
	return at
}

func (t *yamlText) quotedEnd(open int) int {
	for at := open + 1; at < len(t.source); at++ {
		switch quote, c := t.source[open], t.source[at]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && t.oneOf(at+1, "'"):
			at++
		case c == quote:
			return at + 1
		}
	}
	return len(t.source)
}

// flowEnd returns where the closing bracket after a flow collection's last value ends.
func (t *yamlText) flowEnd(at int) int {
	for at = t.skipSpace(at); at < len(t.source) && !t.oneOf(at, "]}"); {
		at = t.skipSpace(at + 1)
	}
	return min(at+1, len(t.source))
}
