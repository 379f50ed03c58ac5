package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// comparison is the planning of one target.
type comparison struct {
	*Plan
	target    *client.Target
	desired   *Desired
	lens      plan.Lens
	display   string
	committed bool
	absent    map[string]diag.Position
}

func (p *Plan) compare(t *client.Target, d *Desired) error {
	s := p.survey
	if err := p.resolve(s.files[t.File]); err != nil {
		return err
	}
	claims := p.book.claims(t)
	table, err := s.table(t)
	if err != nil {
		return err
	}
	if t.Role == client.Stray {
		p.warnStray(t, table)
		return nil
	}
	declared := d.entries[t]
	if t.Role == client.Twin && s.files[t.File].doc.Root.At(t.Table[:len(t.Table)-1]...) == nil {
		declared = nil
	}
	c := &comparison{p, t, d, plan.Lens{Masker: s.Masker, Target: t}, s.DisplayPlace(t.Place), t.Scope == schema.Project && d.CommitFiles, map[string]diag.Position{}}
	for _, absent := range d.absent {
		if absent.Scope == t.Scope {
			c.absent[absent.Name] = absent.At
		}
	}
	p.covered = append(p.covered, t)
	p.scanDead(t)
	if c.committed && len(declared) > 0 && s.Checkout.Ignores(t.File) {
		p.Diagnostics.Warn(diag.Position{File: c.display}, "git ignores "+c.display+", so check will fail on a fresh clone", "Commit it, or set commit_files = false in the mcpform block.")
	}
	if hidden := t.Hides(clientsIn(declared)); len(declared) > 0 && hidden != "" && disk.Exists(filepath.Join(s.Dir, hidden)) {
		p.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("%s is not read beside %s", hidden, c.display), "Bring its servers over with mcpform import --from "+hidden+", and remove it.")
	}
	p.Diagnostics = append(p.Diagnostics, s.remarks(t)...)
	found, journal := table.Index(), p.book.journal.Claims(t.Place)
	names := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(declared)), maps.Keys(found)), maps.Keys(claims))
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return declared[name] != nil && s.skips(declared[name].server) })
	cases := make([]*entryCase, len(names))
	inParts(len(names), func(from, to int) {
		for i, name := range names[from:to] {
			cases[from+i] = c.judge(name, declared[name], found[name], claims[name], journal[name])
		}
	})
	for _, e := range cases {
		c.enter(e)
	}
	return nil
}
