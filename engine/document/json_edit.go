package document

import (
	"bytes"
	"regexp"
	"sync"
)

// jsonEditor edits JSON and JSONC in the layout that the file already has.
type jsonEditor struct {
	braceEditor
	skipped []*Node
}

var keyAndColon = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"( *: *)$`) })

func newJSONEditor(data []byte, root *Node, skipped []*Node) *jsonEditor {
	write := func(s style, m Member, indent string) string { return string(s.member(nil, m, indent)) }
	e := &jsonEditor{braceEditor{source: data, style: defaultStyle, write: write}, skipped}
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
	var out []splice
	for m, value := range p.replace {
		out = append(out, e.replace(m, value))
	}
	return append(out, e.members(p)...)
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

func (e *jsonEditor) replace(m *Node, value any) splice {
	indent, first := e.indentAt(m.Offset)
	layout := e.style
	if items, _ := m.scalar.([]any); !first || len(items) > 0 && !bytes.Contains(e.source[m.start:m.end], []byte("\n")) {
		layout = layout.inline()
	}
	return splice{m.start, m.end, string(layout.append(nil, value, indent))}
}
