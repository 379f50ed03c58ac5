package document

import (
	"bytes"
	"slices"
	"strings"
)

// tomlEditor edits TOML in whole lines, except within braces.
type tomlEditor struct {
	source
	root  *tomlNode
	nodes map[tomlKey]*tomlNode
}

// tomlEdit is one run of the editor. Its source ends in a line end.
type tomlEdit struct {
	tomlEditor
	eol    string
	end    int // where the last line that is not blank ends
	tables map[*Node]*tomlNode
	out    []splice
	// sections come after out, so that a new header does not capture a pair that is added at the same place.
	sections []splice
	// braces gathers what happens to each inline table, since dotted keys let several objects share its commas.
	braces map[*tomlBody]*patch
}

func (e *tomlEditor) unread() []splice { return nil }

func (e *tomlEditor) splices(patches []*patch) ([]splice, error) {
	t := &tomlEdit{tomlEditor: *e, eol: e.eol(), tables: map[*Node]*tomlNode{&e.root.Node: e.root}, braces: map[*tomlBody]*patch{}}
	var added string
	t.source, added = e.terminated()
	start := t.lineStart(0)
	if t.end = len(bytes.TrimRight(t.source, " \t\r\n")); t.end > start {
		t.end = t.nextLine(t.end)
	}
	for _, n := range e.nodes {
		if n.object {
			t.tables[&n.Node] = n
		}
	}
	for _, p := range slices.Backward(patches) {
		if err := t.patch(t.tables[p.node], p); err != nil {
			return nil, err
		}
	}
	braces := hashBraces(t.source)
	for body, p := range t.braces {
		if len(body.pairs) == 0 {
			t.out = append(t.out, braces.start(p.node, p.add[0], " ")...)
		} else {
			t.out = append(t.out, braces.members(p)...)
		}
	}
	text := string(bytes.Join(cut(t.source, append(t.out, t.sections...)), nil)[start:])
	if !t.blankAt(start) || t.end == start { // A table's blank line goes before it, except at the top.
		text = strings.TrimPrefix(text, t.eol)
	}
	return []splice{{start, len(e.source), strings.TrimSuffix(text, added)}}, nil
}

func (t *tomlEdit) member(n *tomlNode, m *Node) *tomlNode { return t.nodes[tomlKey{&n.Node, m.Key}] }

// tomlPlace is where the new members of a table go, as its old ones are passed.
type tomlPlace struct {
	// body takes new pairs, before the one at index pair. It is nil if the table has no header yet.
	body *tomlBody
	pair int
	// New sections go after one section, and are laid out like another.
	after, like *tomlBody
	// unplaced are the pairs that wait for a header.
	unplaced Object
}

func (t *tomlEdit) place(n *tomlNode) *tomlPlace {
	place := &tomlPlace{body: n.body}
	if n.kind == tomlDotted {
		place.body, place.pair = n.home, n.firstPair
	}
	for _, m := range n.members {
		if first := t.member(n, m).first; first != nil {
			place.after, place.like = first.previous, first
			break
		}
	}
	if place.after == nil && n != t.root {
		place.after = n.body
	}
	return place
}

func (t *tomlEdit) patch(n *tomlNode, p *patch) error {
	place := t.place(n)
	for i := 0; i <= len(n.members); i++ {
		for _, m := range p.add[i] {
			if err := t.add(n, p.table, place, m); err != nil {
				return err
			}
		}
		if i == len(n.members) {
			break
		}
		old := t.member(n, n.members[i])
		if old.home != nil {
			place.pair = old.lastPair + 1
		}
		if old.last != nil {
			place.after, place.like = old.last, old.first
		}
		var err error
		switch value, replaced := p.replace[&old.Node]; {
		case replaced && old.kind == tomlPair:
			err = t.replace(old, value)
		case replaced:
			t.remove(old)
			err = t.add(n, p.table, place, Member{old.Key, value})
		case p.remove[&old.Node]:
			t.remove(old)
		}
		if err != nil {
			return err
		}
	}
	// An object that only its members wrote has to be written once they are gone.
	emptied := p.table == nil && len(p.add) == 0 && len(p.remove) == len(n.members)
	switch {
	case n.kind == tomlDotted && emptied:
		t.addPair(place, strings.TrimSuffix(n.prefix(n.home.owner), ".")+" = {}")
	case n.kind == tomlImplied && (emptied || len(place.unplaced) > 0):
		t.addSections(n.first.previous, t.layout(n.first).section(strings.TrimSuffix(n.prefix(t.root), "."), place.unplaced))
	}
	return nil
}

func (t *tomlEdit) add(n *tomlNode, table *branch, place *tomlPlace, m Member) error {
	if err := tomlWritable(m.Key, m.Value); err != nil {
		return err
	}
	switch object, ok := m.Value.(Object); {
	case ok && table != nil && (place.body == nil || !place.body.inline()):
		after := place.after
		if n == t.root {
			after = nil
		}
		t.addSections(after, t.layout(place.like).sections(n.prefix(t.root)+tomlName(m.Key), object, table.below[m.Key]))
	case place.body == nil:
		place.unplaced = append(place.unplaced, m)
	default:
		t.addPair(place, n.prefix(place.body.owner)+tomlName(m.Key)+" = "+tomlValue(m.Value))
	}
	return nil
}

func (t *tomlEdit) addPair(place *tomlPlace, text string) {
	body, i := place.body, place.pair
	if body.inline() {
		p := t.inside(body)
		p.add[i] = append(p.add[i], Member{Value: text})
		return
	}
	at := t.lineStart(0)
	switch {
	case i > 0:
		at = t.nextLine(body.pairs[i-1].end)
	case body.previous != nil:
		at = t.nextLine(body.header)
	case len(body.pairs) > 0:
		at = t.lineStart(body.pairs[0].Offset)
	}
	t.out = append(t.out, splice{at, at, t.layout(body).pair + text + t.eol})
}

// addSections puts tables after a section, or, given none, at the end.
func (t *tomlEdit) addSections(after *tomlBody, text string) {
	at := t.end
	if after != nil {
		at = t.tail(after)
	}
	t.sections = append(t.sections, splice{at, at, text})
	if at == t.lineStart(0) && at < t.end && !t.blankAt(at) {
		t.sections[len(t.sections)-1].text = strings.TrimPrefix(text, t.eol) + t.eol
	}
}

func (t *tomlEdit) replace(n *tomlNode, value any) error {
	text := tomlValue(value)
	if items, _ := value.([]any); len(items) > 0 && t.oneOf(n.start, "[") {
		if first := t.skipSpace(n.start + 1); first < n.end-1 && bytes.Contains(t.source[n.start:first], []byte("\n")) {
			lines := []string{"["}
			for _, item := range items {
				lines = append(lines, t.margin(first)+tomlValue(item)+",")
			}
			text = strings.Join(append(lines, t.margin(n.start)+"]"), t.eol)
		}
	}
	t.out = append(t.out, splice{n.start, n.end, text})
	return tomlWritable(n.Key, value)
}

// remove takes out every pair and section that writes a node. Comments above them stay.
func (t *tomlEdit) remove(n *tomlNode) {
	switch n.kind {
	case tomlPair:
		if pair := n.home.pairs[n.firstPair]; n.home.inline() {
			t.inside(n.home).remove[pair] = true
		} else {
			t.out = append(t.out, splice{t.lineStart(pair.Offset), t.nextLine(pair.end), ""})
		}
		return
	case tomlHeaded:
		start := t.lineStart(n.body.header)
		if t.blankBefore(start) {
			start = t.lineStart(start - 1)
		}
		t.out = append(t.out, splice{start, t.sectionEnd(n.body), ""})
	}
	for _, item := range n.items {
		t.remove(item)
	}
	for _, m := range n.members {
		t.remove(t.member(n, m))
	}
}

func (t *tomlEdit) inside(body *tomlBody) *patch {
	if t.braces[body] == nil {
		t.braces[body] = newPatch(&Node{members: body.pairs, start: body.owner.start, end: body.owner.end}, new([]*patch))
	}
	return t.braces[body]
}

func (t *tomlEdit) layout(like *tomlBody) tomlLayout {
	l := tomlLayout{eol: t.eol}
	if like != nil && like.previous != nil {
		l.header = t.margin(like.header)
	}
	if l.pair = l.header; like != nil && len(like.pairs) > 0 {
		l.pair = t.margin(like.pairs[0].Offset)
	}
	return l
}

// sectionEnd returns where the line after a section's last pair starts.
func (t *tomlEdit) sectionEnd(section *tomlBody) int {
	switch {
	case len(section.pairs) > 0:
		return t.nextLine(section.pairs[len(section.pairs)-1].end)
	case section.previous != nil:
		return t.nextLine(section.header)
	}
	return t.lineStart(0)
}

// tail returns where a table can follow a section: after the comments that close it, before those that head the next.
func (t *tomlEdit) tail(section *tomlBody) int {
	end := t.sectionEnd(section)
	for bytes.HasPrefix(t.source[end:], []byte("#:")) { // A directive such as #:schema has to stay at the top.
		end = t.nextLine(end)
	}
	at := end
	for t.oneOf(t.skipBlanks(at), "#") {
		at = t.nextLine(at)
	}
	if at == len(t.source) || t.blankAt(at) {
		return at
	}
	return end
}
