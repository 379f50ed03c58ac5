package client

import (
	"cmp"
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
	// Sibling tables are in another file that the client merges with the primary. An entry that is there stays there.
	Sibling
	// Switch tables are lists of the names that are switched off.
	Switch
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

	resolved string
}

// Resolved returns the target's file with its links resolved.
func (t *Target) Resolved() string {
	if t.resolved == "" {
		t.resolved = disk.Resolve(t.File)
	}
	return t.resolved
}

// Reading is one client's view of a target.
type Reading struct {
	Client *Client
	Shape  *Shape
	// Guest says that the client has another file of its own for the scope.
	Guest bool
}

// Targets returns every client's tables on this machine, each once. Where a project's file
// is the user's own, as in a home folder, it counts as the user's only.
func (t Table) Targets(m Machine) []*Target {
	var targets []*Target
	byKey, links := map[string]*Target{}, cmp.Or(m.Links, &disk.Resolver{})
	add := func(c *Client, l *Location, scope schema.Scope) {
		if l == nil || scope != schema.User && m.Project == "" {
			return
		}
		paths := []string{l.path(m)}
		if l.Merged {
			paths = append(paths, l.Paths(m)...)
		}
		for i, path := range paths {
			resolved := links.Resolve(path)
			for _, target := range l.targets(m, c, scope, path) {
				if target.resolved = resolved; i > 0 {
					target.Role = Sibling
				}
				key := Place{File: resolved, Table: target.Table}.Key()
				if shared := byKey[key]; shared == nil {
					byKey[key], targets = target, append(targets, target)
				} else if shared.Scope == scope && shared.Reading(c.Name) == nil {
					shared.Readers = append(shared.Readers, target.Readers...)
				}
			}
		}
	}
	for _, scope := range []schema.Scope{schema.User, schema.Project, schema.Local} {
		for _, c := range t {
			add(c, c.Files[scope], scope)
		}
		for _, c := range t {
			add(c, c.Also[scope], scope)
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
		targets[i] = &Target{Place: Place{c.Name, scope, path, t.keys}, Role: t.role, Location: l, Readers: []Reading{{c, l.Shape, l.host != nil}}}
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
	target := &Target{Place: p, Location: l, Readers: []Reading{{Client: c, Shape: l.Shape}}}
	if l.tables != nil && p.Table[len(p.Table)-1] != l.Table[len(l.Table)-1] {
		target.Role = Switch
	}
	return target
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

// Serves reports whether the target is the own file of one of the named clients.
func (t *Target) Serves(names []string) bool {
	return slices.ContainsFunc(t.Readers, func(r Reading) bool { return !r.Guest && slices.Contains(names, r.Client.Name) })
}

// Hides returns the project file that one of the named clients stops reading once the target's exists, or "".
func (t *Target) Hides(names []string) string {
	for _, r := range t.Readers {
		if l := r.Client.Files[t.Scope]; l != nil && l.Hides != "" && slices.Contains(names, r.Client.Name) {
			return l.Hides
		}
	}
	return ""
}

// Reading returns a client's view of the target, or nil if it does not read it.
func (t *Target) Reading(name string) *Reading {
	if i := slices.IndexFunc(t.Readers, func(r Reading) bool { return r.Client.Name == name }); i >= 0 {
		return &t.Readers[i]
	}
	return nil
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
	if len(t.Table) > 1 || t.Location.Syntax == document.TOML || t.Location.Syntax == document.YAML {
		return nil
	}
	return slices.DeleteFunc([]string{"mcpServers", "servers"}, func(key string) bool { return key == t.Table[0] })
}
