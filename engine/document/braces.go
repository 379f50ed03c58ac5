package document

import (
	"bytes"
	"strings"
)

// braceEditor adds and removes the members of anything in braces and with commas between them:
// a JSON object, a TOML inline table or a YAML flow map.
type braceEditor struct {
	source
	style style
	// hash says that comments start with #.
	hash bool
	// write lays out a new member.
	write func(s style, m Member, indent string) string
}

// hashBraces returns an editor for TOML or YAML, which takes each new member's whole text as its value.
func hashBraces(s source) *braceEditor {
	return &braceEditor{s, style{eol: s.eol(), colon: " "}, true, func(_ style, m Member, _ string) string { return m.Value.(string) }}
}

// start puts the first members of a hashBraces editor into braces, with pad inside each brace.
func (e *braceEditor) start(n *Node, members Object, pad string) []splice {
	texts := make([]string, len(members))
	for i, m := range members {
		texts[i] = e.write(e.style, m, "")
	}
	text := pad + strings.Join(texts, ", ")
	if at := e.skipBlanks(n.start + 1); at == n.end-1 {
		return []splice{{n.start + 1, at, text + pad}}
	}
	return []splice{{n.start + 1, n.start + 1, text}}
}

// members makes the additions and removals of a patch to braces that are not empty.
func (e *braceEditor) members(p *patch) []splice {
	n := p.node
	last := len(n.members) - 1
	trailing := e.commaAfter(n.members[last]) >= 0
	left := len(n.members) - len(p.remove) // members of the result that are still to come
	for _, added := range p.add {
		left += len(added)
	}
	comma := func() bool { left--; return left > 0 || trailing }
	empty, head := left == 0, true

	var out []splice
	for i := 0; ; i++ {
		for _, added := range p.add[i] {
			out, head = append(out, e.insert(n, i, added, comma())), head && i == 0
		}
		if i > last {
			break
		}
		m := n.members[i]
		if p.remove[m] {
			out = append(out, e.remove(m, head)...)
			continue
		}
		head = false
		if at, wanted := e.commaAfter(m), comma(); wanted && at < 0 {
			out = append(out, splice{m.end, m.end, ","})
		} else if !wanted && at >= 0 {
			out = append(out, splice{at, at + 1, ""})
		}
	}
	if empty && e.onlySpaceLeft(n, out) {
		return []splice{{n.start, n.end, "{}"}}
	}
	return out
}

func (e *braceEditor) onlySpaceLeft(n *Node, splices []splice) bool {
	outside := []splice{{0, n.start + 1, ""}, {n.end - 1, len(e.source), ""}}
	return len(bytes.TrimSpace(bytes.Join(cut(e.source, append(outside, splices...)), nil))) == 0
}

// insert adds a member before the one at index i.
func (e *braceEditor) insert(n *Node, i int, added Member, comma bool) splice {
	suffix := ""
	if comma {
		suffix = ","
	}
	anchor := n.start + 1
	if i > 0 {
		anchor = max(n.members[i-1].end, e.commaAfter(n.members[i-1])+1)
	}
	neighbour := n.members[max(i-1, 0)]
	if at, ends := e.lineEnd(anchor); ends {
		if indent, first := e.indentAt(neighbour.Offset); first {
			return splice{at, at, e.style.eol + indent + e.write(e.style, added, indent) + suffix}
		}
	}
	text := e.write(e.style.inline(), added, "") + suffix
	if i == 0 {
		return splice{neighbour.Offset, neighbour.Offset, text + e.style.space()}
	}
	return splice{anchor, anchor, e.style.space() + text}
}

// remove takes out a member and its comma, and its line if nothing else is on it. Comments around it stay.
// head says that no member will stand before it.
func (e *braceEditor) remove(m *Node, head bool) []splice {
	var out []splice
	start, end := m.Offset, m.end
	if at := e.commaAfter(m); at == e.skipBlanks(end) {
		end = at + 1
	} else if at >= 0 {
		out = append(out, splice{at, at + 1, ""})
	}
	_, first := e.indentAt(start)
	switch rest := e.skipBlanks(end); {
	case first && e.breakAt(rest):
		start, end = e.previousLineEnd(start), rest
	case first || head:
		end = rest
	default:
		start = len(bytes.TrimRight(e.source[:start], " \t"))
	}
	return append(out, splice{start, end, ""})
}

// commaAfter returns the offset of the comma that follows a member, or -1.
func (e *braceEditor) commaAfter(m *Node) int {
	at, ends := e.lineEnd(m.end)
	for ends || e.skipComment(at) > at {
		at, ends = e.lineEnd(max(at+1, e.skipComment(at)))
	}
	if e.oneOf(at, ",") {
		return at
	}
	return -1
}

// lineEnd skips blanks and the comments that end on this line, and reports whether the line ends there.
func (e *braceEditor) lineEnd(at int) (int, bool) {
	for {
		at = e.skipBlanks(at)
		end := e.skipComment(at)
		if end == at || bytes.Contains(e.source[at:end], []byte("\n")) {
			return at, e.breakAt(at) || at < len(e.source) && e.source[at] == '\r'
		}
		at = end
	}
}

func (e *braceEditor) skipComment(at int) int {
	switch rest := e.source[at:]; {
	case e.hash && e.oneOf(at, "#"), bytes.HasPrefix(rest, []byte("//")) && !e.hash:
		return e.endOfLine(at)
	case bytes.HasPrefix(rest, []byte("/*")) && !e.hash:
		return at + bytes.Index(rest[2:], []byte("*/")) + 4
	}
	return at
}
