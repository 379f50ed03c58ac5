package test

import (
	"strings"
	"testing"
)

func (p *project) commit() {
	p.t.Helper()
	p.git("add", "-A")
	p.git("commit", "-q", "--allow-empty", "-m", "Work")
}

func (p *project) conflicts() []string {
	p.t.Helper()
	return strings.Fields(p.git("diff", "--name-only", "--diff-filter=U"))
}

func TestResolveKeepsWhatBothBranchesAdded(t *testing.T) {
	p := newMachine(t).newProject("shop")
	base := servers{{"project", "base"}: "base"}
	p.declare(base)
	p.apply()
	p.commit()
	declared, unmanaged := base, servers{}
	for _, branch := range []string{"left", "right"} {
		ours, theirs := servers{{"project", branch}: "ours"}, servers{{"project", branch + "-notes"}: "theirs"}
		p.git("switch", "-c", branch, "main")
		p.byHand(theirs)
		p.declare(base.with(ours))
		p.apply()
		p.commit()
		declared, unmanaged = declared.with(ours), unmanaged.with(theirs)
	}
	p.start("git", "merge", "left").exits(1)
	same(t, "conflicts", []string{".mcp.json", "mcpform.hcl", "mcpform.lock"}, p.conflicts())
	p.declare(declared)
	p.mcpform("apply", "-y").fails("--resolve")
	p.apply("--resolve")
	same(t, "entries", declared.with(unmanaged), p.found())
	p.mcpform("destroy", "-y").exits(0)
	same(t, "entries after destroy", unmanaged, p.found())
}

// The claim's removal merges cleanly, so only .mcp.json has markers, and one of its sides still has the entry.
func TestResolveDoesNotBringBackADeletedServer(t *testing.T) {
	p := newMachine(t).newProject("shop")
	kept, unmanaged := servers{{"project", "z"}: "ours"}, servers{{"project", "c"}: unmanagedCommand}
	p.declare(kept.with(servers{{"project", "b"}: "ours"}))
	p.apply()
	p.commit()
	p.git("switch", "-c", "topic")
	p.declare(kept)
	p.apply()
	p.commit()
	p.git("switch", "main")
	p.byHand(unmanaged)
	p.commit()
	p.start("git", "merge", "topic").exits(1)
	same(t, "conflicts", []string{".mcp.json"}, p.conflicts())
	p.apply("--resolve")
	same(t, "entries", kept.with(unmanaged), p.found())
}

// git merges lines, and takes the removal of d and the addition of h for a change of name.
func TestResolveMendsANameThatGitDoubled(t *testing.T) {
	p := newMachine(t).newProject("shop")
	save := func(s servers) {
		p.declare(s)
		p.apply()
		p.commit()
	}
	b, d, h := address{"project", "b"}, address{"project", "d"}, address{"project", "h"}
	save(servers{b: "first", d: "first"})
	p.git("switch", "-c", "topic")
	save(servers{b: "first", h: "topic"})
	p.git("switch", "main")
	save(servers{b: "first", d: "first", h: "main"})
	p.start("git", "merge", "topic").exits(1)
	merged := servers{b: "first", h: "topic"}
	p.declare(merged)
	p.apply("--resolve")
	same(t, "entries", merged, p.found())
}
