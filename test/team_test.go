package test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// These defaults make a run short and repeatable, and the command line overrides them.
// To search further: go test ./test -run TwoClones -rapid.seed=0 -rapid.checks=200
func init() {
	for name, value := range map[string]string{"seed": "1", "checks": "12", "shrinktime": "10s", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
}

// The names interleave, so that managed and unmanaged entries are neighbours in a file.
var (
	managedNames = []string{"b", "d", "f", "h"}
	branches     = []string{"main", "topic"}
)

const unmanagedCommand = "theirs"

// team is two clones of one repository. Each server has its own file of HCL,
// so the working tree is the model of what is declared.
type team struct {
	clones []*project
	serial int
}

func newTeam(t *rapid.T) *team {
	first := newMachine(t)
	second := first
	if rapid.Bool().Draw(t, "two homes") {
		second = newMachine(t)
	}
	origin := filepath.Join(first.root, "origin.git")
	a, b := first.newProject("a"), &project{second, filepath.Join(second.root, "b")}
	write(t, a.path("mcpform.hcl"), "")
	for _, name := range managedNames[:rapid.IntRange(0, 3).Draw(t, "first servers")] {
		write(t, a.serverFile(name), servers{{"project", name}: "first"}.hcl())
	}
	a.apply()
	a.commit()
	a.git("branch", "topic")
	a.git("clone", "--bare", ".", origin)
	a.git("remote", "add", "origin", origin)
	a.git("clone", origin, b.dir)
	b.git("branch", "topic", "origin/topic")
	return &team{clones: []*project{a, b}}
}

func (p *project) serverFile(name string) string { return p.path(name + ".mcpform.hcl") }

func (p *project) declared() servers {
	s := servers{}
	for _, name := range managedNames {
		if quoted := strings.Split(read(p.t, p.serverFile(name)), `"`); len(quoted) > 1 {
			s[address{quoted[5], name}] = quoted[7]
		}
	}
	return s
}

func (p *project) unmanaged() servers {
	s := p.found()
	maps.DeleteFunc(s, func(_ address, command string) bool { return command != unmanagedCommand })
	return s
}

// converge applies once, and requires exactly the declared and the unmanaged entries.
func (p *project) converge(unmanaged servers, flags ...string) {
	p.t.Helper()
	p.t.Logf("apply %v in %s, to:\n%s%s", flags, filepath.Base(p.dir), read(p.t, p.path(".mcp.json")), read(p.t, p.path("mcpform.lock")))
	p.apply(flags...)
	same(p.t, "entries", p.declared().with(unmanaged), p.found())
}

// merge merges a branch. It settles conflicts in the HCL itself, and leaves the rest to apply --resolve.
func (p *project) merge(t *rapid.T, branch string) {
	p.commit()
	unmanaged := p.unmanaged()
	// Nobody removes an unmanaged entry, so those of both sides have to last.
	if show := p.start("git", "show", branch+":.mcp.json"); show.wait() == 0 {
		theirs := filepath.Join(p.root, "theirs.json")
		write(t, theirs, show.stdout.String())
		for name, entry := range descend(readJSON(t, theirs), []string{"mcpServers"}) {
			if entry.(map[string]any)["command"] == unmanagedCommand {
				unmanaged[address{"project", name}] = unmanagedCommand
			}
		}
	}
	style := rapid.SampledFrom([]string{"merge", "diff3"}).Draw(t, "conflict style")
	if merge := p.start("git", "-c", "merge.conflictStyle="+style, "merge", "--no-edit", "-Xno-renames", branch); merge.wait() == 0 {
		p.converge(unmanaged)
		return
	}
	conflicts := p.conflicts()
	if len(conflicts) == 0 {
		t.Fatalf("the merge failed without a conflict")
	}
	for _, name := range conflicts {
		if strings.HasSuffix(name, ".hcl") && p.start("git", "checkout", rapid.SampledFrom([]string{"--ours", "--theirs"}).Draw(t, name), name).wait() != 0 {
			must(t, os.Remove(p.path(name))) // That side had deleted it.
		}
	}
	p.converge(unmanaged, "--resolve")
	p.commit()
}

func (m *team) next(prefix string) string {
	m.serial++
	return fmt.Sprint(prefix, m.serial)
}

func (m *team) changeConfig(t *rapid.T, p *project) {
	name := rapid.SampledFrom(managedNames).Draw(t, "name")
	if scope := rapid.SampledFrom([]string{"project", "project", "project", "", "local", "user"}).Draw(t, "scope"); scope == "" {
		must(t, os.RemoveAll(p.serverFile(name)))
	} else {
		write(t, p.serverFile(name), servers{{scope, name}: m.next("v")}.hcl())
	}
}

func (m *team) editByHand(t *rapid.T, p *project) {
	found := p.found()
	managed := slices.DeleteFunc(found.sorted(), func(a address) bool { return found[a] == unmanagedCommand })
	if len(managed) == 0 {
		return
	}
	p.byHand(servers{rapid.SampledFrom(managed).Draw(t, "entry"): rapid.SampledFrom([]string{m.next("edit"), ""}).Draw(t, "command")})
}

func (m *team) addUnmanaged(t *rapid.T, p *project) {
	scope := rapid.SampledFrom([]string{"project", "project", "local", "user"}).Draw(t, "scope")
	p.byHand(servers{{scope, m.next(rapid.SampledFrom([]string{"a", "c", "e", "z"}).Draw(t, "name"))}: unmanagedCommand})
}

func (m *team) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){}
	for name, action := range map[string]func(*rapid.T, *project){
		"change the config": m.changeConfig,
		"edit by hand":      m.editByHand,
		"add unmanaged":     m.addUnmanaged,
		"apply":             func(_ *rapid.T, p *project) { p.converge(p.unmanaged()) },
		"commit":            func(_ *rapid.T, p *project) { p.commit() },
		"change and apply": func(t *rapid.T, p *project) {
			m.changeConfig(t, p)
			p.converge(p.unmanaged())
		},
		"switch": func(t *rapid.T, p *project) {
			p.commit()
			p.git("switch", rapid.SampledFrom(branches).Draw(t, "branch"))
		},
		"merge": func(t *rapid.T, p *project) { p.merge(t, rapid.SampledFrom(branches).Draw(t, "branch")) },
		"pull and push": func(t *rapid.T, p *project) {
			branch := strings.TrimSpace(p.git("branch", "--show-current"))
			p.git("fetch", "origin")
			p.merge(t, "origin/"+branch)
			p.git("push", "origin", branch)
		},
	} {
		actions[name] = func(t *rapid.T) { action(t, m.clones[rapid.IntRange(0, 1).Draw(t, "clone")]) }
	}
	return actions
}

func TestTwoClonesConverge(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		m := newTeam(t)
		t.Repeat(m.actions())
		// Whatever has happened, the two meet in the end.
		a, b := m.clones[0], m.clones[1]
		b.commit()
		a.git("fetch", b.dir, "HEAD:refs/heads/last")
		a.merge(t, "last")
		a.mcpform("check").exits(0)
		b.converge(b.unmanaged())
	})
}
