package engine

import (
	"slices"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/repo"
)

// resolve mends a file's conflict markers in memory, if the user asked for that.
func (p *Plan) resolve(f *file) error {
	s := p.survey
	if !s.Resolve || slices.Contains(p.Resolved, s.name(f)) || f.load() != nil && !f.conflicted {
		return nil
	}
	if f.conflicted {
		p.reclaim(f)
	}
	var tables [][]string
	var claims []map[string][]record.Claim
	for _, t := range f.targets {
		tables, claims = append(tables, t.Table), append(claims, p.book.claims(t))
	}
	ours := func(i int, name string) bool { return slices.ContainsFunc(claims[i][name], p.book.mine) }
	var data []byte
	var err error
	if f.conflicted {
		if data, err = document.Resolve(f.location.Syntax, f.stored.Data, tables, ours); err == nil {
			f.doc, err = f.parse(data)
		}
	}
	if err == nil {
		data, err = f.doc.Dedupe(tables[0], func(name string) bool { return ours(0, name) })
	}
	if err == nil && data != nil {
		f.doc, err = f.parse(data)
		f.conflicted = true
	}
	if err != nil {
		return s.fault(f, "resolve", err, "Merge the file by hand, and apply again.")
	}
	if f.conflicted {
		p.Resolved = append(p.Resolved, s.name(f))
	}
	return nil
}

// reclaim brings back the claims on entries that one side deleted and the other still has. Git may have
// merged the deletion into mcpform.lock cleanly, and the entry would then come back as nobody's.
func (p *Plan) reclaim(f *file) {
	t := f.targets[0]
	name := p.book.lockName(t)
	ours, theirs, err := document.Sides(f.location.Syntax, f.stored.Data)
	if name == "" || err != nil {
		return
	}
	mine, other := ours.Root.At(t.Table...).Index(), theirs.Root.At(t.Table...).Index()
	for _, data := range repo.Versions(p.book.lock.File.Path) {
		for entry, digest := range record.DigestsIn(data, name) {
			if (mine[entry] == nil) != (other[entry] == nil) && p.book.lock.Digests(name)[entry] == "" {
				p.book.lock.Set(name, entry, digest)
			}
		}
	}
}
