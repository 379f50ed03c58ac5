package document

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
)

// Edit sets or removes one entry of a table.
type Edit struct {
	Table  []string
	Name   string
	Value  any
	Remove bool
}

// Edit returns the file with the edits made, as pieces that share memory with the original.
// A new entry goes in sorted position, missing tables are added, and within an entry only the
// fields that differ are touched. What does not parse to the intended values is never returned.
func (d *Document) Edit(edits []Edit) ([][]byte, error) {
	tree := &branch{}
	for _, e := range edits {
		tree.put(e.Table, e)
	}
	var patches []*patch
	if err := tree.patch(d.Root, &patches); err != nil {
		return nil, d.locate(err)
	}
	splices, err := d.editor.splices(slices.DeleteFunc(patches, func(p *patch) bool { return len(p.remove)+len(p.replace)+len(p.add) == 0 }))
	if err != nil {
		return nil, d.locate(err)
	}
	edited, err := Parse(d.syntax, bytes.Join(cut(d.data, append(d.editor.unread(), splices...)), nil), d.paths...)
	if err != nil || !Equal(tree.tidy(edited.Root.Value()), tree.tidy(tree.apply(d.Root.Value()))) {
		return nil, errors.New("the way it is written rules out a safe edit")
	}
	return cut(d.data, splices), nil
}

// splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

// cut applies splices. Removals may overlap; insertions at one offset keep their order.
func cut(data []byte, splices []splice) [][]byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	// Short pieces are gathered, so that writing them takes few system calls.
	const long = 32 << 10
	var pieces [][]byte
	var short []byte
	at := 0
	for _, s := range append(splices, splice{start: len(data), end: len(data)}) {
		if kept := data[at:max(at, s.start)]; len(kept) >= long {
			pieces, short = append(pieces, short, kept), nil
		} else {
			short = append(short, kept...)
		}
		short, at = append(short, s.text...), max(at, s.end)
	}
	return append(pieces, short)
}

// branch holds the edits at and below one object.
type branch struct {
	entries map[string]Edit
	below   map[string]*branch
}

func (b *branch) put(path []string, e Edit) {
	if b.entries == nil {
		b.entries, b.below = map[string]Edit{}, map[string]*branch{}
	}
	if len(path) == 0 {
		b.entries[e.Name] = e
		return
	}
	if b.below[path[0]] == nil {
		b.below[path[0]] = &branch{}
	}
	b.below[path[0]].put(path[1:], e)
}

// apply makes the edits to a plain value, which is what the edited file has to parse to.
func (b *branch) apply(value any) Object {
	old, _ := value.(Object)
	object := slices.DeleteFunc(append(Object{}, old...), func(m Member) bool { _, edited := b.entries[m.Key]; return edited })
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		if e := b.entries[name]; !e.Remove {
			object = append(object, Member{name, e.Value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.below)) {
		object = object.With(key, b.below[key].apply(object.Get(key)))
	}
	return object
}

// tidy drops edited tables that are empty, since some syntaxes cannot write one.
func (b *branch) tidy(value any) Object {
	object, _ := value.(Object)
	for key, next := range b.below {
		if table := next.tidy(object.Get(key)); len(table) > 0 {
			object = object.With(key, table)
		} else {
			object = object.Without(key)
		}
	}
	return object
}

// patch is what happens to the members of one object.
type patch struct {
	node    *Node
	remove  map[*Node]bool
	replace map[*Node]any
	// add holds the new members by the index of the old one that they go before.
	add map[int]Object
	// table holds the edits if the object is a table, or on the way to one, and not part of an entry.
	table *branch
}

func newPatch(node *Node, patches *[]*patch) *patch {
	p := &patch{node, map[*Node]bool{}, map[*Node]any{}, map[int]Object{}, nil}
	*patches = append(*patches, p)
	return p
}

func (b *branch) patch(node *Node, patches *[]*patch) error {
	p, index := newPatch(node, patches), node.Index()
	p.table = b
	slot := 0
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		switch e, old := b.entries[name], index[name]; {
		case old != nil && old.Repeated:
			return repeated(old)
		case old != nil && e.Remove:
			p.remove[old] = true
		case old != nil:
			p.set(old, e.Value, patches)
		case !e.Remove:
			for slot < len(node.members) && node.members[slot].Key < name {
				slot++
			}
			p.add[slot] = append(p.add[slot], Member{name, e.Value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.below)) {
		next, old := b.below[key], index[key]
		if old != nil && old.Repeated {
			return repeated(old)
		}
		if old.IsObject() {
			if err := next.patch(old, patches); err != nil {
				return err
			}
			continue
		}
		switch table := next.tidy(next.apply(nil)); {
		case len(table) == 0:
		case old != nil:
			p.replace[old] = table
		default:
			p.add[len(node.members)] = append(p.add[len(node.members)], Member{key, table})
		}
	}
	return nil
}

func repeated(n *Node) error {
	return faultAt(n.Offset, "%q is written more than once, and changing the last would bring back an earlier one; remove the copies that you do not want", n.Key)
}

// set gives a member a value. An object is changed key by key, so that its comments and layout stay.
func (p *patch) set(old *Node, value any, patches *[]*patch) {
	if Equal(old.Value(), value) {
		return
	}
	object, ok := value.(Object)
	stuck := func(m *Node) bool { return m.Repeated || m.inherited && !object.Has(m.Key) }
	if !ok || !old.object || old.borrowed || slices.ContainsFunc(old.members, stuck) {
		p.replace[old] = value
		return
	}
	inner, place := newPatch(old, patches), map[string]int{}
	for i, m := range old.members {
		place[m.Key], inner.remove[m] = i, true
	}
	slot := 0
	for _, m := range object {
		i, found := place[m.Key]
		if !found {
			inner.add[slot] = append(inner.add[slot], m)
			continue
		}
		slot = i + 1
		delete(inner.remove, old.members[i])
		inner.set(old.members[i], m.Value, patches)
	}
}
