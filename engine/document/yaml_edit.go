package document

import (
	"bytes"
	"slices"
	"strings"
)

// yamlEditor edits block style in whole lines, and flow style within its braces.
type yamlEditor struct {
	source
	root    *yamlNode
	nodes   map[*Node]*yamlNode
	aliases []*yamlNode
}

// yamlEdit is one run of the editor. Its source ends in a line end.
type yamlEdit struct {
	yamlEditor
	layout yamlLayout
	braces *braceEditor
	length int // of the file as it is
	out    []splice
}

func (e *yamlEditor) unread() []splice { return nil }

func (e *yamlEditor) splices(patches []*patch) ([]splice, error) {
	if err := e.check(patches); err != nil {
		return nil, err
	}
	y := &yamlEdit{yamlEditor: *e, layout: e.findLayout(), length: len(e.source)}
	var added string
	y.source, added = e.terminated()
	y.braces = hashBraces(y.source)
	for _, p := range slices.Backward(patches) { // Where lines are added at one place, the inner ones go first.
		y.patch(e.nodes[p.node], p)
	}
	text := bytes.Join(cut(y.source, y.out), nil)
	if y.keepsLastText(patches) {
		text = bytes.TrimSuffix(text, []byte(added))
	} else if added != "" {
		text = unterminated(text, added)
	}
	return []splice{{0, len(e.source), string(text)}}, nil
}

// keepsLastText reports whether the file ends in a block scalar without a line end, and the patches leave it there.
func (y *yamlEdit) keepsLastText(patches []*patch) bool {
	if !y.root.open || !y.unended(y.root) {
		return false
	}
	return !slices.ContainsFunc(patches, func(p *patch) bool {
		n := y.nodes[p.node]
		if !n.open || !y.unended(n) {
			return false
		}
		last := &n.pairs[len(n.pairs)-1].Node
		_, replaced := p.replace[last]
		return replaced || p.remove[last]
	})
}

// unterminated takes away the last line end, unless it has come to be part of a block scalar.
func unterminated(text []byte, eol string) []byte {
	short := bytes.TrimSuffix(text, []byte(eol))
	if bytes.ContainsAny(text, "|>") {
		with, err := Parse(YAML, text)
		without, errWithout := Parse(YAML, short)
		if err == nil && errWithout == nil && !Equal(with.Root.Value(), without.Root.Value()) {
			return text
		}
	}
	return short
}

// check refuses what cannot be written, and edits that would reach other values through an alias.
func (e *yamlEditor) check(patches []*patch) error {
	gone, changed := map[*Node]bool{}, map[*yamlNode]bool{}
	for _, p := range patches {
		n := e.nodes[p.node]
		if n == nil || n.borrowed {
			return faultAt(p.node.Offset, "%q comes from an alias, and has to be written out before it can be edited", p.node.Key)
		}
		for ; n != nil; n = n.parent {
			changed[n] = true
		}
		for i := 0; i <= len(p.node.members); i++ {
			written := p.add[i]
			if i < len(p.node.members) {
				m := p.node.members[i]
				if p.remove[m] && m.inherited {
					return faultAt(m.Offset, "%q comes from a merge key, and has to be removed where it is written", m.Key)
				}
				value, replaced := p.replace[m]
				gone[m], written = replaced || p.remove[m], append(slices.Clip(written), Member{m.Key, value})
			}
			for _, m := range written {
				if err := yamlWritable(m.Key, m.Value); err != nil {
					return err
				}
			}
		}
	}
	goes := func(n *yamlNode) bool {
		for n != nil && !gone[&n.Node] {
			n = n.parent
		}
		return n != nil
	}
	for _, alias := range e.aliases {
		if target := alias.target; !goes(alias) && (changed[target] || goes(target)) {
			line := func(n *yamlNode) int { return bytes.Count(e.source[:n.start], []byte("\n")) + 1 }
			return faultAt(target.start, "the anchor &%s on line %d is used on line %d, which the edit would break or change; write its value out there first",
				target.anchor, line(target), line(alias))
		}
	}
	return nil
}

// findLayout follows the first map and the first list that stand under a key. Without them it is serde_yaml's.
func (e *yamlEditor) findLayout() yamlLayout {
	l := yamlLayout{eol: e.eol(), unit: "  "}
	var unitFound, listFound bool
	var visit func(n *yamlNode)
	visit = func(n *yamlNode) {
		for _, m := range n.pairs {
			_, list := m.scalar.([]any)
			if n.flow || m.flow || m.borrowed || !list && !m.object || unitFound && listFound {
				continue
			}
			step := strings.TrimPrefix(e.margin(e.skipSpace(m.bare)), e.margin(m.Offset))
			if list && !listFound {
				l.list, listFound = step, true
			} else if !list && !unitFound && step != "" {
				l.unit, unitFound = step, true
			}
			visit(m)
		}
	}
	visit(e.root)
	return l
}

func (y *yamlEdit) patch(n *yamlNode, p *patch) {
	// The members that a merge key brings are not written here. Changing one adds a key that overrides it.
	written := newPatch(&Node{start: y.skipSpace(n.bare), end: n.end}, new([]*patch))
	written.remove, written.replace = p.remove, p.replace
	place := map[*Node]int{}
	for i, m := range n.pairs {
		place[&m.Node], written.node.members = i, append(written.node.members, &m.Node)
	}
	slot := 0
	for i := 0; i <= len(n.members); i++ {
		if len(p.add[i]) > 0 {
			written.add[slot] = append(written.add[slot], p.add[i]...)
		}
		if i == len(n.members) {
			break
		}
		m := n.members[i]
		at, own := place[m]
		if slot = at + 1; !own {
			slot = len(n.pairs)
		}
		if value, ok := p.replace[m]; ok && own {
			y.replace(n.pairs[at], value)
		} else if ok {
			written.add[slot] = append(written.add[slot], Member{m.Key, value})
		}
	}
	switch {
	case n.flow && len(n.pairs) == 0 && n == y.root && y.skipBlanks(n.start+1) == n.end-1 && y.lineStart(n.start) == n.start:
		y.out = append(y.out, splice{n.start, n.end, strings.TrimSuffix(y.layout.lines(written.add[0], ""), y.layout.eol)})
	case n.flow && len(n.pairs) == 0 && n != y.root && !n.parent.flow && y.skipBlanks(written.node.start+1) == n.end-1:
		y.replace(n, written.add[0]) // {} is how an empty map in block style is written.
	case n.flow:
		y.flow(written)
	default:
		y.block(n, written)
	}
}

func (y *yamlEdit) flow(p *patch) {
	for _, added := range p.add {
		for i, m := range added {
			added[i].Value = yamlFlowMember(m)
		}
	}
	if len(p.node.members) == 0 {
		y.out = append(y.out, y.braces.start(p.node, p.add[0], "")...)
	} else {
		y.out = append(y.out, y.braces.members(p)...)
	}
}

func (y *yamlEdit) block(n *yamlNode, p *patch) {
	if len(n.pairs) == 0 { // The file is empty, or all comments.
		y.insert(len(y.source), p.add[0], "")
		return
	}
	indent := y.margin(n.pairs[0].Offset)
	at := y.lineStart(n.pairs[0].Offset)
	if n != y.root {
		at = y.after(n.head(), indent)
	}
	for i, m := range n.pairs {
		y.insert(at, p.add[i], indent)
		if _, replaced := p.replace[&m.Node]; m.open && !replaced && !p.remove[&m.Node] && y.unended(m) {
			// A line end after it would change the text that ends the file, so what is new goes before.
			y.insert(at, p.add[i+1], indent)
			return
		}
		at = y.after(m.end, indent)
		if p.remove[&m.Node] {
			start, end := y.lineStart(m.Offset), at
			if y.blankBefore(start) && y.blankAt(end) {
				start = y.lineStart(start - 1)
			}
			y.out = append(y.out, splice{start, end, ""})
		}
	}
	y.insert(at, p.add[len(n.pairs)], indent)
	if len(p.add) == 0 && len(p.remove) == len(n.pairs) && n != y.root {
		y.out = append(y.out, splice{n.head(), n.head(), " {}"})
	}
}

// unended reports whether a value reaches the end of a file that had no final line end.
func (y *yamlEdit) unended(n *yamlNode) bool { return n.end == y.length && len(y.source) > y.length }

// head returns where a member's colon ends, or the anchor and tag after it.
func (n *yamlNode) head() int {
	if n.bare > n.start {
		return n.bare
	}
	return n.colon
}

// after returns where the next line starts, past the comments that are indented further than indent.
func (y *yamlEdit) after(at int, indent string) int {
	for at = y.nextLine(at); y.skipBlanks(at)-at > len(indent) && y.oneOf(y.skipBlanks(at), "#"); {
		at = y.nextLine(at)
	}
	return at
}

func (y *yamlEdit) insert(at int, members Object, indent string) {
	if len(members) > 0 {
		y.out = append(y.out, splice{at, at, y.layout.lines(members, indent)})
	}
}

// replace gives a member another value. A comment on the key's line stays.
func (y *yamlEdit) replace(n *yamlNode, value any) {
	if n.parent.flow {
		if n.start == n.end {
			y.out = append(y.out, splice{n.Offset, n.end, yamlFlowMember(Member{n.Key, value})})
		} else {
			y.out = append(y.out, splice{n.start, n.end, yamlInline(value, true)})
		}
		return
	}
	lines, head := y.layout.below(value, y.margin(n.Offset)), ""
	if items, _ := n.scalar.([]any); lines == "" || n.flow && len(items) > 0 {
		lines, head = "", " "+yamlInline(value, false)
	}
	start, end, from := n.colon, n.end, y.nextLine(n.end)
	switch first := y.skipSpace(n.bare); {
	case n.end > n.bare && first >= y.nextLine(n.colon): // The old value is on lines of its own.
		end, from = min(n.head(), y.endOfLine(n.colon)), y.nextLine(n.colon)
	case head != "" && n.start > n.colon:
		start, head = n.start, head[1:]
	}
	y.out = append(y.out, splice{start, end, head}, splice{from, y.nextLine(n.end), lines})
}
