package engine

import (
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// Presence is what can be seen of a client on this machine.
type Presence struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Found says that it has a user file or its folder, or a program on PATH.
	Found bool `json:"found"`
	// Listed says that the configuration writes for it by default.
	Listed bool         `json:"listed"`
	Trust  client.Trust `json:"trust"`
	Files  []FileState  `json:"files"`
}

// FileState is one of a client's files.
type FileState struct {
	Scope  schema.Scope `json:"scope"`
	Path   string       `json:"path"`
	Exists bool         `json:"exists"`
}

// Presences describes every known client.
func (s *Survey) Presences() []*Presence {
	var all []*Presence
	for _, c := range s.Engine.Clients {
		p := &Presence{Name: c.Name, Title: c.Title, Trust: c.Trust(s.machine, s.peek)}
		if c.Program != "" {
			_, err := exec.LookPath(c.Program)
			p.Found = err == nil
		}
		for _, t := range s.targets {
			if exists := disk.Exists(t.File); t.Serves([]string{c.Name}) && (t.Role == client.Primary || t.Role == client.Sibling && exists) {
				p.Files = append(p.Files, FileState{t.Scope, s.DisplayPlace(t.Place), exists})
				dir := filepath.Dir(t.File)
				p.Found = p.Found || t.Scope == schema.User && (exists || dir != s.Home && disk.Exists(dir))
			}
		}
		all = append(all, p)
	}
	return all
}

// InUse lists the clients that have a file here, not counting those that only read another's.
func (s *Survey) InUse() (names []string) {
	for _, t := range s.targets {
		if !slices.Contains(names, t.Client) && disk.Exists(t.File) {
			names = append(names, t.Client)
		}
	}
	return names
}
