package document

import (
	"bytes"
	"strings"
)

// source is a file's text, with the questions about lines that every editor asks.
type source []byte

// eol returns the line end that the file uses.
func (s source) eol() string {
	if i := bytes.IndexByte(s, '\n'); i > 0 && s[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// indentAt returns the indentation of the line that holds an offset, and whether only that stands before it.
func (s source) indentAt(offset int) (indent string, first bool) {
	// No indentation is this long, and a file on one line is not searched to its start for each member.
	const reach = 1024
	from := max(0, offset-reach)
	i := bytes.LastIndexByte(s[from:offset], '\n')
	if i < 0 {
		return "", false
	}
	start := from + i + 1
	end := min(s.skipBlanks(start), offset)
	return string(s[start:end]), end == offset
}

func (s source) skipBlanks(at int) int {
	return len(s) - len(bytes.TrimLeft(s[at:], " \t"))
}

// breakAt reports whether a line end starts at an offset.
func (s source) breakAt(at int) bool {
	return bytes.HasPrefix(s[at:], []byte("\n")) || bytes.HasPrefix(s[at:], []byte("\r\n"))
}

// endOfLine returns where the line end after an offset starts.
func (s source) endOfLine(at int) int {
	line, _, found := bytes.Cut(s[at:], []byte("\n"))
	if found {
		line = bytes.TrimSuffix(line, []byte("\r"))
	}
	return at + len(line)
}

// previousLineEnd returns where the line end before an offset starts.
func (s source) previousLineEnd(at int) int {
	return len(bytes.TrimSuffix(s[:max(0, bytes.LastIndexByte(s[:at], '\n'))], []byte("\r")))
}

// endLine returns a line end, unless a line starts at the offset.
func (s source) endLine(at int) string {
	if before := bytes.TrimPrefix(s[:at], []byte(BOM)); len(before) == 0 || before[len(before)-1] == '\n' {
		return ""
	}
	return s.eol()
}

// nextLine returns where the line after an offset starts.
func (s source) nextLine(at int) int {
	if i := bytes.IndexByte(s[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(s)
}

// lineStart returns where the line that holds an offset starts, which is after any byte-order mark.
func (s source) lineStart(at int) int {
	start := bytes.LastIndexByte(s[:at], '\n') + 1
	if start == 0 && bytes.HasPrefix(s, []byte(BOM)) {
		return len(BOM)
	}
	return start
}

// margin returns the indentation of the line that holds an offset.
func (s source) margin(at int) string {
	start := s.lineStart(at)
	return string(s[start:s.skipBlanks(start)])
}

// blankAt reports whether there is a line at an offset, with nothing on it.
func (s source) blankAt(line int) bool { return s.breakAt(s.skipBlanks(line)) }

// blankBefore reports whether the line before the one that starts at an offset is blank.
func (s source) blankBefore(line int) bool {
	return line > s.lineStart(0) && s.blankAt(s.lineStart(line-1))
}

// terminated returns the text with a line end after its last line, so that it can be edited in whole lines,
// and the line end if it had to be added.
func (s source) terminated() (source, string) {
	added := s.endLine(len(s))
	return append(s[:len(s):len(s)], added...), added
}

// oneOf reports whether the byte at an offset is one of a set.
func (s source) oneOf(at int, set string) bool {
	return at < len(s) && strings.IndexByte(set, s[at]) >= 0
}

// skipSpace passes over white space and comments that start with #.
func (s source) skipSpace(at int) int {
	for ; s.oneOf(at, " \t\r\n#"); at++ {
		if s[at] == '#' {
			at = s.nextLine(at) - 1
		}
	}
	return at
}
