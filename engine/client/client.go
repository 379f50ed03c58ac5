// Package client is the table of MCP clients: where each keeps its servers, and how it spells them.
package client

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Client is one program that loads MCP servers from files.
type Client struct {
	Name, Title string
	// Program is its command, if it has one.
	Program string
	// Desktop says that it does not read the shell's profile, so it lacks that PATH.
	Desktop bool
	// Files holds the file of each scope that the client has.
	Files map[schema.Scope]*Location
	// Also holds the files of other clients that it reads too.
	Also map[schema.Scope]*Location

	// trust says whether the client trusts the project's folder. It is nil if the client does not ask.
	trust func(Machine, Reader) Trust
	// layers returns further files that the client reads when it starts in Machine.Start, the winning one first.
	layers func(Machine) []string
	// gate returns the client's verdict on entries, from its other settings.
	gate func(Machine, Reader) Gate
}

// Location is where a client keeps one scope's servers.
type Location struct {
	// Paths gives the places that the file can have. The first that exists is used, and else the last.
	Paths  func(Machine) []string
	Syntax document.Syntax
	// Table is the path of keys to the servers.
	Table []string
	Shape *Shape
	// Merged says that the client reads all of the paths.
	Merged bool
	// Hides names a project file that the client stops reading once this one exists.
	Hides string
	// RefusesBOM says that the client cannot read the file if it starts with a byte-order mark.
	RefusesBOM bool
	// Locked says that the client writes the file under the lock FILE.lock.
	Locked bool
	// NeverBlank says that the client takes an empty file for a damaged one.
	NeverBlank bool
	// Broken says what the client makes of a file that does not parse.
	Broken string

	// host is the other client's location that this one is a guest's view of.
	host *Location
	// tables replaces Table where the keys depend on the project.
	tables func(Machine) []table
	// extra lists other paths in the file that the gate reads.
	extra func(Machine) [][]string
}

type table struct {
	keys []string
	role Role
}

// Machine is what the places of files depend on.
type Machine struct {
	// Links is nil unless several looks at the machine share what they know of links.
	Links    *disk.Resolver
	OS, Home string
	// Start is the folder that the user is in.
	Start string
	// Project is the configuration's folder, and Main its repository's main checkout.
	Project, Main string
	Getenv        func(string) string
}

// folder returns the path in a variable, or else the fallback.
func (m Machine) folder(variable string, fallback ...string) string {
	path := m.Getenv(variable)
	if path != "" && !filepath.IsAbs(path) {
		return filepath.Join(m.Start, path)
	}
	return filepath.Clean(cmp.Or(path, filepath.Join(fallback...)))
}

func inProject(names ...string) func(Machine) []string {
	return func(m Machine) []string { return under(m.Project, names...) }
}

func under(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

func (l *Location) path(m Machine) string {
	paths := l.Paths(m)
	if i := slices.IndexFunc(paths[:len(paths)-1], disk.Exists); i >= 0 {
		return paths[i]
	}
	return paths[len(paths)-1]
}

// Table is a list of clients.
type Table []*Client

// Find returns the client with a name, or nil.
func (t Table) Find(name string) *Client {
	if i := slices.IndexFunc(t, func(c *Client) bool { return c.Name == name }); i >= 0 {
		return t[i]
	}
	return nil
}

// Names lists the clients' names.
func (t Table) Names() []string {
	names := make([]string, len(t))
	for i, c := range t {
		names[i] = c.Name
	}
	return names
}

// Titles returns how people call the named clients.
func (t Table) Titles(names []string) []string {
	titles := slices.Clone(names)
	for i, name := range names {
		if c := t.Find(name); c != nil {
			titles[i] = c.Title
		}
	}
	return titles
}

// ProjectFiles lists every name that a client's file can have in a project.
func (t Table) ProjectFiles() []string {
	var names []string
	for _, c := range t {
		if l := c.Files[schema.Project]; l != nil {
			for _, path := range l.Paths(Machine{}) {
				names = append(names, filepath.ToSlash(path))
			}
		}
	}
	return names
}

// FirstScope returns the widest scope that the client has.
func (c *Client) FirstScope() schema.Scope {
	if c.Files[schema.User] != nil {
		return schema.User
	}
	return schema.Project
}
