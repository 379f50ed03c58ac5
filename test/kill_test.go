package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// killAfterChange kills an apply a moment after a file or folder has changed. Most of a run is spent
// before the first write, so a kill at a random time would seldom fall between two of them.
func (p *project) killAfterChange(path string, delay time.Duration) {
	p.t.Helper()
	stamp := func() string {
		info, err := os.Stat(path)
		if err != nil {
			return ""
		}
		return fmt.Sprint(info.ModTime(), info.Size())
	}
	before := stamp()
	apply := p.mcpform("apply", "-y")
	for apply.running() && stamp() == before {
		time.Sleep(20 * time.Microsecond)
	}
	time.Sleep(delay)
	apply.kill()
}

func (p *project) requireNoTemporaryFiles() {
	p.t.Helper()
	var left []string
	for path := range p.files() {
		if strings.Contains(filepath.Base(path), ".mcpform-") {
			left = append(left, path)
		}
	}
	same(p.t, "temporary files", nil, left)
}

var (
	beforeKill = everywhere("old", "kept", "changed", "dropped")
	killed     = everywhere("old", "kept").with(everywhere("new", "changed", "added"))
	bystanders = everywhere("theirs", "unmanaged")

	// afterKill holds what the configuration may have become by the next apply.
	afterKill = []struct {
		name    string
		servers servers
	}{
		{"same", killed},
		{"reverted", beforeKill},
		{"emptied", servers{}},
		{"changed", everywhere("newer", "changed", "added")},
	}
)

func projectToKill(t *testing.T) *project {
	t.Helper()
	p := newMachine(t).newProject("shop")
	p.byHand(bystanders)
	p.declare(beforeKill)
	p.apply()
	p.declare(killed)
	return p
}

// recovers requires that every file is whole, and that one apply of the next configuration forgets nothing.
func (p *project) recovers(next servers) {
	p.t.Helper()
	for _, record := range []string{p.path("mcpform.lock"), p.state("ledger.json"), p.state("journal.json")} {
		readJSON(p.t, record)
	}
	found, want := p.found(), bystanders
	for _, scope := range scopes {
		// Local and user scope share a file, so they change together.
		witness, side := address{"user", "user-added"}, beforeKill
		if scope == "project" {
			witness = address{"project", "project-added"}
		}
		if found[witness] != "" {
			side = killed
		}
		for a, command := range side {
			if a.Scope == scope {
				want = want.with(servers{a: command})
			}
		}
	}
	same(p.t, "entries after the kill", want, found)
	p.mcpform("backup", "list").exits(0)

	p.declare(next)
	p.apply()
	same(p.t, "entries after the next apply", next.with(bystanders), p.found())
	p.mcpform("check").exits(0)
	p.requireNoTemporaryFiles()
	p.mcpform("destroy", "-y").exits(0)
	same(p.t, "entries after destroy", bystanders, p.found())
}

func TestKillAtRandomPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, next := range afterKill {
		for _, point := range []string{"tmp", "home/state/mcpform/backups", "shop", "home/state/mcpform/journal.json", "shop/.mcp.json", "home/.claude.json", "shop/mcpform.lock", "home/state/mcpform/ledger.json"} {
			delay := time.Duration(random.IntN(2)*random.IntN(1000)) * time.Microsecond
			t.Run(next.name+"_"+filepath.Base(point), func(t *testing.T) {
				p := projectToKill(t)
				p.killAfterChange(filepath.Join(p.root, point), delay)
				p.recovers(next.servers)
			})
		}
	}
}

func TestKillBetweenTwoFiles(t *testing.T) {
	for _, next := range afterKill {
		t.Run(next.name, func(t *testing.T) {
			p := projectToKill(t)
			apply, release := p.stalledApply()
			apply.kill()
			release()
			p.recovers(next.servers)
		})
	}
}
