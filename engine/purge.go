package engine

import (
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// recallAll adds every table that the ledger knows of, whichever configuration wrote to it.
func (s *Survey) recallAll(b *book) {
	for _, place := range slices.Concat(b.ledger.Places(), b.journal.Places()) {
		if place.Scope != schema.Project {
			_, _ = s.target(place) // A client that is no longer known has nothing that could be read.
		}
	}
}

// abandoned reports whether all that claim an entry are gone, and one of them wrote it as it is.
func (b *book) abandoned(t *client.Target, claims []record.Claim, found any) bool {
	return t.Scope != schema.Project && len(claims) > 0 && !slices.ContainsFunc(claims, func(c record.Claim) bool { return !b.lapsed(c) }) &&
		b.standing(t, claims, nil, found).known
}

// Abandoned plans to remove the entries of checkouts that are gone. One that has been edited since is the user's, and stays.
func (s *Survey) Abandoned() (*Plan, error) {
	p, err := s.newPlan("purge")
	if err != nil {
		return p, err
	}
	s.recallAll(p.book)
	for _, t := range s.targets {
		claims := p.book.ledger.Claims(t.Place)
		for _, name := range slices.Sorted(maps.Keys(claims)) {
			if t.Scope == schema.Project || !p.book.lapsed(claims[name][0]) {
				continue
			}
			table, err := s.table(t)
			if err != nil {
				return p, err
			}
			if node := table.At(name); p.book.abandoned(t, claims[name], node.Value()) {
				p.record(t, plan.Delete, backup.Entry{Name: name, Before: backup.State{Content: contentOf(node), Claims: claims[name]}})
				p.Changes[len(p.Changes)-1].Reason = s.Display(claims[name][0].Dir) + " is gone"
			}
		}
	}
	return p.finish()
}

// Claimants lists the folders of the configurations that claim the entries that a plan changes.
func (p *Plan) Claimants() (dirs []string) {
	for _, st := range p.steps {
		for _, c := range st.Before.Claims {
			dirs = append(dirs, c.Dir)
		}
	}
	return dirs
}

// Managed returns the notes of the live objects that some configuration of this user still manages.
func (s *Survey) Managed() ([]live.Note, error) {
	b, err := s.book()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(b.notes.List), b.released), nil
}

// released reports whether a note's object has been given up: by its own configuration, or, if that is gone, by one that shared it.
func (b *book) released(n live.Note) bool {
	return n.Forgotten || b.lapsed(n.Claim) && slices.ContainsFunc(b.notes.List, func(other live.Note) bool {
		id := n.Spec.Launch.GetProfile().GetId()
		return other.Forgotten && (other.Claim.Owner == n.Claim.Owner && other.Claim.Digest == n.Claim.Digest || id != "" && id == other.Spec.Launch.GetProfile().GetId())
	})
}

// Dismantle plans to remove the configuration's objects at one runtime. No client's file changes.
func (s *Survey) Dismantle(runtime live.Runtime) (*Plan, error) {
	p, err := s.newPlan("purge")
	if err != nil {
		return p, err
	}
	p.consult(runtime, nil, func(scope schema.Scope, name string) bool {
		return slices.ContainsFunc(p.book.notes.List, func(n live.Note) bool {
			return n.Claim.Dir == s.Dir && n.Spec.Scope == scope && n.Spec.Name == name && !p.book.released(n)
		})
	}, false)
	return p.finish()
}

// Folders lists those of the configurations that the records and the backups know of, some of which may be gone.
func (s *Survey) Folders() (dirs []string) {
	if b, err := s.book(); err == nil {
		for _, place := range b.ledger.Places() {
			for _, claims := range b.ledger.Claims(place) {
				for _, c := range claims {
					dirs = append(dirs, c.Dir)
				}
			}
		}
		for _, note := range b.notes.List {
			dirs = append(dirs, note.Claim.Dir)
		}
	}
	for _, id := range s.Backups.IDs() {
		if b, err := s.Backups.Outline(id); err == nil {
			dirs = append(dirs, b.Dir)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

// Launched is an entry that starts the launcher.
type Launched struct {
	client.Place
	Name string
	// Spec is nil if this version cannot read it.
	Spec *launcher.Spec
	// Dir is the folder of a configuration that manages it, or "". Abandoned says that only those that are gone did.
	Dir       string
	Abandoned bool
}

// Launched lists the entries in the survey's scopes that start the launcher, whoever owns them. A file that cannot be read gives a warning.
func (s *Survey) Launched() (all []Launched, diags diag.List) {
	b := &book{Engine: s.Engine}
	if whole, err := s.book(); err == nil {
		b = whole
	}
	s.recallAll(b)
	for _, t := range s.targets {
		if !s.selected(t) {
			continue
		}
		table, err := s.table(t)
		if err != nil {
			diags.Warn(diag.Position{}, s.Display(t.File)+" cannot be read, so it is not known whether an entry there starts mcpform", "")
		}
		for _, node := range table.Members() {
			spec, err := t.Launcher(node.Value())
			if spec == nil && err == nil {
				continue
			}
			claims := b.ledger.Claims(t.Place)[node.Key]
			l := Launched{Place: t.Place, Name: node.Key, Spec: spec, Abandoned: b.abandoned(t, claims, node.Value())}
			if i := slices.IndexFunc(claims, func(c record.Claim) bool { return !b.lapsed(c) }); t.Scope == schema.Project {
				l.Dir = s.Dir
			} else if i >= 0 {
				l.Dir = claims[i].Dir
			}
			all = append(all, l)
		}
	}
	return all, diags
}
