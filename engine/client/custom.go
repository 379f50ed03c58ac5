package client

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Custom moves a known client's user file, or describes a new client that keeps its servers in JSON.
type Custom struct {
	Name, Title string
	// UserFile is absolute, and ProjectFile relative to the project.
	UserFile, ProjectFile string
	// Key is the path of keys to the servers.
	Key []string
	// Like names the client whose entries this one's resemble.
	Like string
	// Reference shows how a variable is written, as "${NAME}" does.
	Reference                   string
	URLField, HTTPType, SSEType *string
}

// With returns the table with a client moved or added.
func (t Table) With(custom Custom) (Table, error) {
	at := func(path string) func(Machine) []string { return func(Machine) []string { return []string{path} } }
	if known := t.Find(custom.Name); known != nil {
		if custom.UserFile == "" || custom.ProjectFile+custom.Like+custom.Reference+custom.Title != "" || custom.Key != nil || cmp.Or(custom.URLField, custom.HTTPType, custom.SSEType) != nil {
			return t, diag.New(fmt.Sprintf("client %q is known already, and takes only user_file", custom.Name), "Its project file is the same for the whole team.")
		}
		// Whoever else reads the file, for another scope or as a guest, follows it.
		old := known.Files[schema.User]
		for _, c := range t {
			if c == known && c.Files[schema.Local] != nil {
				c.Files[schema.Local].Paths = at(custom.UserFile)
			}
			if c.Also[schema.User] != nil && c.Also[schema.User].host == old {
				c.Also[schema.User].Paths = at(custom.UserFile)
			}
		}
		old.Paths = at(custom.UserFile)
		return t, nil
	}
	shape, err := t.customShape(custom)
	if err != nil {
		return t, err
	}
	c := &Client{Name: custom.Name, Title: cmp.Or(custom.Title, custom.Name), Files: files{}}
	if custom.Key == nil {
		custom.Key = mcpServers
	}
	if custom.UserFile != "" {
		c.Files[schema.User] = &Location{Paths: at(custom.UserFile), Syntax: document.JSONC, Table: custom.Key, Shape: shape}
	}
	if custom.ProjectFile != "" {
		c.Files[schema.Project] = &Location{Paths: inProject(custom.ProjectFile), Syntax: document.JSONC, Table: custom.Key, Shape: shape}
	}
	switch {
	case len(c.Files) == 0:
		err = diag.New(fmt.Sprintf("client %q has no file", custom.Name), "Set user_file, project_file or both.")
	case len(custom.Key) == 0:
		err = errors.New("key cannot be empty")
	case custom.ProjectFile != "" && !filepath.IsLocal(custom.ProjectFile):
		err = errors.New("project_file has to be a relative path inside the project")
	}
	return append(t, c), err
}

func (t Table) customShape(custom Custom) (*Shape, error) {
	shape := usual(Shape{Types: types{stdio: "", http: "http", sse: "sse"}, Untyped: "http", lax: true})
	if like := t.Find(custom.Like); like != nil {
		*shape = *cmp.Or(like.Files[schema.User], like.Files[schema.Project]).Shape
		shape.Types, shape.Reserved = maps.Clone(shape.Types), nil
	} else if custom.Like != "" {
		return nil, diag.New(fmt.Sprintf("there is no client %q to be like", custom.Like), diag.Suggest(custom.Like, t.Names()))
	}
	if custom.Reference != "" {
		open, ok := strings.CutSuffix(custom.Reference, "NAME}")
		if !ok || open == "" {
			return nil, diag.New("reference has to end in NAME}", `Write it as "$${NAME}", "$${env:NAME}" or "{env:NAME}".`)
		}
		shape.Spelling = Spelling{Open: open}
	}
	if custom.URLField != nil {
		shape.URL = *custom.URLField
	}
	for transport, word := range map[schema.Transport]*string{http: custom.HTTPType, sse: custom.SSEType} {
		if word != nil {
			shape.Types[transport] = *word
		}
	}
	if !slices.Contains(shape.typeWords(), shape.Untyped) {
		shape.Untyped = shape.Types[http]
	}
	return shape, nil
}
