package test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var scopes = []string{"project", "local", "user"}

// address identifies a server. Its fields are exported for go-cmp.
type address struct{ Scope, Name string }

// servers holds the command of each stdio server: what is declared, or what is found.
type servers map[address]string

// everywhere returns servers called SCOPE-NAME in each scope.
func everywhere(command string, names ...string) servers {
	s := servers{}
	for _, scope := range scopes {
		for _, name := range names {
			s[address{scope, scope + "-" + name}] = command
		}
	}
	return s
}

func (s servers) with(others servers) servers {
	all := servers{}
	maps.Copy(all, s)
	maps.Copy(all, others)
	return all
}

func (s servers) sorted() []address {
	return slices.SortedFunc(maps.Keys(s), func(a, b address) int { return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name)) })
}

func (s servers) hcl() string {
	var text strings.Builder
	for _, a := range s.sorted() {
		fmt.Fprintf(&text, "server \"stdio\" %q {\n  scope   = %q\n  command = %q\n}\n", a.Name, a.Scope, s[a])
	}
	return text.String()
}

func (p *project) declare(s servers) {
	p.t.Helper()
	write(p.t, p.path("mcpform.hcl"), s.hcl())
}

// claudeState returns the path of the file in which Claude Code keeps user and local scope.
func (m *machine) claudeState() string {
	return filepath.Join(cmp.Or(m.env["CLAUDE_CONFIG_DIR"], m.home), ".claude.json")
}

// table returns where Claude Code keeps the servers of a scope.
func (p *project) table(scope string) (path string, keys []string) {
	switch scope {
	case "project":
		return p.path(".mcp.json"), []string{"mcpServers"}
	case "local":
		return p.claudeState(), []string{"projects", filepath.ToSlash(p.dir), "mcpServers"}
	}
	return p.claudeState(), []string{"mcpServers"}
}

// found reads Claude Code's files, which have to parse.
func (p *project) found() servers {
	p.t.Helper()
	s := servers{}
	for _, scope := range scopes {
		path, keys := p.table(scope)
		for name, entry := range descend(readJSON(p.t, path), keys) {
			s[address{scope, name}], _ = entry.(map[string]any)["command"].(string)
		}
	}
	return s
}

// byHand writes entries behind mcpform's back. An empty command removes one.
func (p *project) byHand(s servers) {
	p.t.Helper()
	for a, command := range s {
		path, keys := p.table(a.Scope)
		editJSON(p.t, path, keys, func(table map[string]any) {
			if descend(table, []string{a.Name})["command"] = command; command == "" {
				delete(table, a.Name)
			}
		})
	}
}

// stalledApply takes Claude Code's lock, and starts an apply that changes .mcp.json and the state file.
// It returns once the first is replaced, with the apply waiting for release.
func (p *project) stalledApply() (apply *process, release func()) {
	p.t.Helper()
	lock, before := p.claudeState()+".lock", read(p.t, p.path(".mcp.json"))
	must(p.t, os.Mkdir(lock, 0o755))
	apply = p.mcpform("apply", "-y")
	waitFor(p.t, ".mcp.json to change", func() bool { return !apply.running() || read(p.t, p.path(".mcp.json")) != before })
	if !apply.running() {
		p.t.Fatalf("apply did not wait for the lock:\n%s%s", &apply.stdout, &apply.stderr)
	}
	return apply, func() { must(p.t, os.Remove(lock)) }
}
