package client

import (
	"slices"

	"github.com/mcpform/mcpform/engine/document"
)

// Normal returns an entry in the form in which entries are compared: without defaults, with one
// spelling for each thing, and without what clients add by themselves, unless declared has that too.
func (t *Target) Normal(entry any, declared document.Object) any {
	object, ok := entry.(document.Object)
	if !ok {
		return entry
	}
	object = t.Shape().normal(object, declared)
	// What a further reader adds by default is no change either.
	for _, r := range t.Readers[1:] {
		object = slices.DeleteFunc(object, r.Shape.listedDefault)
	}
	return object
}

// Merge returns a declared entry together with what clients have added to the one in the file.
func (t *Target) Merge(name string, declared document.Object, found any) document.Object {
	old, _ := found.(document.Object)
	return t.Shape().merge(name, declared, old)
}

// Choices returns every subset of an entry's fields that clients add by themselves, the empty one first.
func (t *Target) Choices(value any) []document.Object {
	subsets := []document.Object{nil}
	entry, _ := value.(document.Object)
	for _, m := range entry {
		if t.Shape().keeps(m.Key) {
			for _, subset := range subsets {
				subsets = append(subsets, append(slices.Clip(subset), m))
			}
		}
	}
	return subsets
}

// Bare returns an entry without the fields that its client has added to the one in the file.
func (t *Target) Bare(entry document.Object, found any) document.Object {
	old, _ := found.(document.Object)
	return slices.DeleteFunc(slices.Clone(entry), func(m document.Member) bool { return t.Shape().keeps(m.Key) && old.Has(m.Key) })
}

// Renew returns an earlier entry with what its client has added to the one in the file.
func (t *Target) Renew(earlier document.Object, found any) document.Object {
	current, _ := found.(document.Object)
	for _, m := range t.Merge("", t.Bare(earlier, found), found) {
		if t.Shape().keeps(m.Key) && current.Has(m.Key) {
			earlier = earlier.With(m.Key, m.Value)
		}
	}
	return earlier
}

// Off is the value of each name in a Switch table.
var Off = document.Object{{Key: "disabled", Value: true}}

// Read returns the target's table in a file, which is nil if the file has none.
func (t *Target) Read(doc *document.Document) (*document.Node, error) {
	if t.Role != Switch {
		return doc.Table(t.Table)
	}
	var names document.Object
	for _, name := range doc.Root.At(t.Table...).Strings() {
		names = names.With(name, Off)
	}
	table, err := document.Parse(document.JSON, []byte(document.Compact(names)))
	return table.Root, err
}

// Edits returns the edits of a file that carry out edits of the target's entries.
func (t *Target) Edits(doc *document.Document, edits []document.Edit) []document.Edit {
	if t.Role != Switch {
		return edits
	}
	names, _ := doc.Root.At(t.Table...).Value().([]any)
	names = append([]any{}, names...)
	for _, e := range edits {
		if names = slices.DeleteFunc(names, func(name any) bool { return document.Equal(e.Name, name) }); !e.Remove {
			names = append(names, e.Name)
		}
	}
	last := len(t.Table) - 1
	return []document.Edit{{Table: t.Table[:last], Name: t.Table[last], Value: names}}
}
