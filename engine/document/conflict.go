package document

import (
	"bytes"
	"fmt"
	"slices"
)

// ConflictAt returns the offset of git's first conflict marker, or -1.
func ConflictAt(data []byte) int {
	body := bytes.TrimPrefix(data, []byte(BOM))
	if bytes.HasPrefix(body, []byte("<<<<<<<")) {
		return len(data) - len(body)
	}
	if i := bytes.Index(data, []byte("\n<<<<<<<")); i >= 0 {
		return i + 1
	}
	return -1
}

// Sides parses the two versions of a file that holds git's conflict markers.
func Sides(syntax Syntax, data []byte) (ours, theirs *Document, err error) {
	var texts [2][]byte
	keep := [2]bool{true, true}
	for line := range bytes.Lines(data) {
		switch inside := keep != [2]bool{true, true}; {
		case ConflictAt(line) >= 0:
			keep = [2]bool{true, false}
		case inside && bytes.HasPrefix(line, []byte("|||||||")):
			keep = [2]bool{false, false}
		case inside && bytes.HasPrefix(line, []byte("=======")):
			keep = [2]bool{false, true}
		case inside && bytes.HasPrefix(line, []byte(">>>>>>>")):
			keep = [2]bool{true, true}
		default:
			for side := range texts {
				if keep[side] {
					texts[side] = append(texts[side], line...)
				}
			}
		}
	}
	var sides [2]*Document
	for side, text := range texts {
		if sides[side], err = Parse(syntax, text); err != nil {
			return nil, nil, fmt.Errorf("%s side of the conflict does not parse by itself", [2]string{"our", "their"}[side])
		}
	}
	return sides[0], sides[1], nil
}

// Resolve returns a conflicted file with the entries of both sides in each of the tables.
// Where both have an entry and differ, ours is kept if disposable allows it. Any other
// difference is an error, since choosing a side would lose somebody's work.
func Resolve(syntax Syntax, data []byte, tables [][]string, disposable func(table int, name string) bool) ([]byte, error) {
	ours, theirs, err := Sides(syntax, data)
	if err != nil {
		return nil, err
	}
	var edits []Edit
	entries := &branch{}
	for i, table := range tables {
		mine := ours.Root.At(table...)
		index := mine.Index()
		for _, entry := range slices.Concat(mine.Members(), theirs.Root.At(table...).Members()) {
			entries.put(table, Edit{Name: entry.Key, Remove: true})
			if twin := index[entry.Key]; twin == nil {
				edits = append(edits, Edit{Table: table, Name: entry.Key, Value: entry.Value()})
			} else if !Equal(twin.Value(), entry.Value()) && !disposable(i, entry.Key) {
				return nil, fmt.Errorf("the two sides disagree on %q, which mcpform does not manage", entry.Key)
			}
		}
	}
	if !Equal(entries.tidy(entries.apply(ours.Root.Value())), entries.tidy(entries.apply(theirs.Root.Value()))) {
		return nil, fmt.Errorf("the two sides differ in more than their servers")
	}
	pieces, err := ours.Edit(edits)
	return bytes.Join(pieces, nil), err
}

// Dedupe returns the file without the earlier copies of those repeated entries of a table that are disposable.
// Git makes such copies when it merges lines. It returns nil if there are none.
func (d *Document) Dedupe(table []string, disposable func(name string) bool) ([]byte, error) {
	var patches []*patch
	p := newPatch(d.Root.At(table...), &patches)
	for _, entry := range p.node.Shadowed() {
		if disposable(entry.Key) {
			p.remove[entry] = true
		}
	}
	if len(p.remove) == 0 {
		return nil, nil
	}
	splices, err := d.editor.splices(patches)
	return bytes.Join(cut(d.data, splices), nil), err
}
