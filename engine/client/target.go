package client

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Place names one table of servers on this machine. It is stored in the ledger and in backups.
type Place struct {
	// Client is the first client that reads the table.
	Client string       `json:"client"`
	Scope  schema.Scope `json:"scope"`
	File   string       `json:"file"`
	Table  []string     `json:"table"`
}

// Key is the same for two places exactly when they are one table.
func (p Place) Key() string { return p.File + "\x00" + strings.Join(p.Table, "\x00") }

// Role says what mcpform does with a table.
type Role int

// The roles.
const (
	// Primary tables are written.
	Primary Role = iota
	// Twin tables are written if the object that holds them exists.
	Twin
	// Stray tables are never written, and are worth a warning if they have entries.
	Stray
)

// Target is a table of servers, with the clients that read it.
type Target struct {
	Place
	Role     Role
	Location *Location
	Readers  []Reading
	// Extra lists the other paths to read from the file.
	Extra [][]string
}

// Reading is one client's view of a target.
type Reading struct {
	Client *Client
	Shape  *Shape
}

// Targets returns every client's tables on this machine, each once. Where a project's file
// is the user's own, as in a home folder, it counts as the user's only.
func (t Table) Targets(m Machine) []*Target {
	var targets []*Target
	byKey := map[string]*Target{}
	for _, scope := range []schema.Scope{schema.User, schema.Project, schema.Local} {
		for _, c := range t {
			l := c.Files[scope]
			if l == nil || scope != schema.User && m.Project == "" {
				continue
			}
			for _, target := range l.targets(m, c, scope, l.path(m)) {
				key := Place{File: disk.Resolve(target.File), Table: target.Table}.Key()
				if shared := byKey[key]; shared == nil {
					byKey[key], targets = target, append(targets, target)
				} else if shared.Scope == scope {
					shared.Readers = append(shared.Readers, target.Readers...)
				}
			}
		}
	}
	return targets
}

func (l *Location) targets(m Machine, c *Client, scope schema.Scope, path string) []*Target {
	tables := []table{{keys: l.Table}}
	if l.tables != nil {
		tables = l.tables(m)
	}
	targets := make([]*Target, len(tables))
	for i, t := range tables {
		targets[i] = &Target{Place: Place{c.Name, scope, path, t.keys}, Role: t.role, Location: l, Readers: []Reading{{c, l.Shape}}}
		if l.extra != nil {
			targets[i].Extra = l.extra(m)
		}
	}
	return targets
}

// Target returns the target for a stored place, or nil if its client or scope is not known.
func (t Table) Target(p Place) *Target {
	c := t.Find(p.Client)
	if c == nil || c.Files[p.Scope] == nil {
		return nil
	}
	l := c.Files[p.Scope]
	return &Target{Place: p, Location: l, Readers: []Reading{{c, l.Shape}}}
}

// Layers returns the project files that the client reads when it starts in Machine.Start, if it
// looks further than the project's folder. The winning one comes first.
func (c *Client) Layers(m Machine) []*Target {
	var targets []*Target
	if c.layers != nil {
		for _, path := range c.layers(m) {
			targets = append(targets, c.Files[schema.Project].targets(m, c, schema.Project, path)...)
		}
	}
	return targets
}

// ReadBy returns those of the named clients that read the target.
func (t *Target) ReadBy(names []string) []string {
	var found []string
	for _, r := range t.Readers {
		if slices.Contains(names, r.Client.Name) {
			found = append(found, r.Client.Name)
		}
	}
	return found
}

// Shape returns the shape of the target's entries, as the first of its readers has it.
func (t *Target) Shape() *Shape { return t.Readers[0].Shape }

// Paths lists what has to be read from the target's file.
func (t *Target) Paths() [][]string {
	paths := append([][]string{t.Table}, t.Extra...)
	for _, key := range t.Lookalikes() {
		paths = append(paths, []string{key})
	}
	return paths
}

// Lookalikes lists the keys under which other clients keep servers, and which end up in this file by mistake.
func (t *Target) Lookalikes() []string {
	if len(t.Table) > 1 {
		return nil
	}
	return slices.DeleteFunc([]string{"mcpServers", "servers"}, func(key string) bool { return key == t.Table[0] })
}

// Normal returns an entry in the form in which entries are compared: without defaults, with one
// spelling for each thing, and without what clients add by themselves, unless declared has that too.
func (t *Target) Normal(entry any, declared document.Object) any {
	object, ok := entry.(document.Object)
	if !ok {
		return entry
	}
	for _, r := range t.Readers {
		object = r.Shape.normal(object, declared)
	}
	return object
}

// Merge returns a declared entry together with what clients have added to the one in the file.
func (t *Target) Merge(declared document.Object, found any) document.Object {
	old, _ := found.(document.Object)
	for _, r := range t.Readers {
		declared = r.Shape.merge(declared, old)
	}
	return declared
}

// Kept lists the fields that are the same in two versions of an entry, of those that clients add by themselves.
func (t *Target) Kept(before any, after document.Object) []string {
	old, _ := before.(document.Object)
	var kept []string
	for _, r := range t.Readers {
		for _, field := range r.Shape.Kept {
			if document.Equal(old.Get(field), after.Get(field)) {
				kept = append(kept, field)
			}
		}
	}
	return kept
}
