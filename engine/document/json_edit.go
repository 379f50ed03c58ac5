package document

import (
	"bytes"
	"regexp"
	"sync"
)

// jsonEditor edits JSON and JSONC in the layout that the file already has.
type jsonEditor struct {
	source
	style   style
	skipped []*Node
}

var keyAndColon = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"( *: *)$`) })

func newJSONEditor(data []byte, root *Node, skipped []*Node) *jsonEditor {
	e := &jsonEditor{source: data, style: defaultStyle, skipped: skipped}
	e.style.eol = e.eol()
	if len(root.members) > 0 {
		first := root.members[0]
		e.style.unit, _ = e.indentAt(first.Offset)
		if key := data[first.Offset:first.start]; !bytes.HasSuffix(key, []byte(`": `)) {
			if match := keyAndColon().FindSubmatch(key); match != nil {
				e.style.colon = string(match[1])
			}
		}
	}
	return e
}

func (e *jsonEditor) unread() []splice {
	splices := make([]splice, len(e.skipped))
	for i, run := range e.skipped {
		splices[i] = splice{run.start, run.end, "0"}
	}
	return splices
}

func (e *jsonEditor) splices(patches []*patch) ([]splice, error) {
	var out []splice
	for _, p := range patches {
		out = append(out, e.object(p)...)
	}
	return out, nil
}

func (e *jsonEditor) object(p *patch) []splice {
	n := p.node
	if n.start == n.end { // The file is empty, or all comments.
		text := string(e.style.append(nil, p.add[0], "")) + e.style.eol
		return []splice{{n.end, n.end, e.endLine(n.end) + text}}
	}
	if len(n.members) == 0 {
		return e.fill(n, p.add[0])
	}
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
			out, head = append(out, e.insert(n, i, added, comma())), false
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
		if value, ok := p.replace[m]; ok {
			out = append(out, e.replace(m, value))
		}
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

func (e *jsonEditor) onlySpaceLeft(n *Node, splices []splice) bool {
	outside := []splice{{0, n.start + 1, ""}, {n.end - 1, len(e.source), ""}}
	return len(bytes.TrimSpace(bytes.Join(cut(e.source, append(outside, splices...)), nil))) == 0
}

// fill puts the first members into an object.
func (e *jsonEditor) fill(n *Node, members Object) []splice {
	indent, _ := e.indentAt(n.start)
	text := e.style.append(nil, members, indent)
	if len(bytes.TrimSpace(e.source[n.start+1:n.end-1])) == 0 {
		return []splice{{n.start, n.end, string(text)}}
	}
	inner := string(bytes.TrimRight(text[1:len(text)-1], " \t\r\n"))
	at, _ := e.lineEnd(n.start + 1)
	if e.style.unit == "" {
		at = n.start + 1
	}
	return []splice{{at, at, inner}}
}

// insert adds a member before the one at index i.
func (e *jsonEditor) insert(n *Node, i int, added Member, comma bool) splice {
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
			return splice{at, at, e.style.eol + indent + string(e.style.member(nil, added, indent)) + suffix}
		}
	}
	text := string(e.style.inline().member(nil, added, "")) + suffix
	if i == 0 {
		return splice{neighbour.Offset, neighbour.Offset, text + e.style.space()}
	}
	return splice{anchor, anchor, e.style.space() + text}
}

// remove takes out a member and its comma, and its line if nothing else is on it. Comments around it stay.
// head says that no member will stand before it.
func (e *jsonEditor) remove(m *Node, head bool) []splice {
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

func (e *jsonEditor) replace(m *Node, value any) splice {
	indent, first := e.indentAt(m.Offset)
	layout := e.style
	if items, _ := m.scalar.([]any); !first || len(items) > 0 && !bytes.Contains(e.source[m.start:m.end], []byte("\n")) {
		layout = layout.inline()
	}
	return splice{m.start, m.end, string(layout.append(nil, value, indent))}
}

// commaAfter returns the offset of the comma that follows a member, or -1.
func (e *jsonEditor) commaAfter(m *Node) int {
	at, ends := e.lineEnd(m.end)
	for ends || e.skipComment(at) > at {
		at, ends = e.lineEnd(max(at+1, e.skipComment(at)))
	}
	if e.source[at] == ',' {
		return at
	}
	return -1
}

// lineEnd skips blanks and the comments that end on this line, and reports whether the line ends there.
func (e *jsonEditor) lineEnd(at int) (int, bool) {
	for {
		at = e.skipBlanks(at)
		end := e.skipComment(at)
		if end == at || bytes.Contains(e.source[at:end], []byte("\n")) {
			return at, e.breakAt(at) || at < len(e.source) && e.source[at] == '\r'
		}
		at = end
	}
}

func (e *jsonEditor) skipComment(at int) int {
	switch rest := e.source[at:]; {
	case bytes.HasPrefix(rest, []byte("//")):
		return e.endOfLine(at)
	case bytes.HasPrefix(rest, []byte("/*")):
		return at + bytes.Index(rest[2:], []byte("*/")) + 4
	}
	return at
}
