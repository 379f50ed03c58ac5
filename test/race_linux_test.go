package test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A client without a lock writes .mcp.json at each step of an apply in turn. Only the rename itself is too late to see it.
func TestFaultClientWritesAtEachStep(t *testing.T) {
	was, wanted := stockOf(shelves[:1], "old", "changed", "dropped"), stockOf(shelves[:1], "new", "changed", "added")
	for n, met := 0, true; met; n += rounds(4, 1) {
		f := newFleet(t, shelves[:1])
		f.converges(was)
		f.order(wanted)
		left := n
		met = false
		f.stepped(t, func(_ *process, step writeStep) syscall.Errno {
			if left--; left < 0 && !met && step != (writeStep{"rename", shelves[0].file}) {
				met = true
				f.byHand(servers{{"project", "meanwhile"}: "theirs"})
				f.own[slot{shelves[0].file, "project", "meanwhile"}] = "theirs"
			}
			return 0
		}, "apply", "-y").exits(0)
		same(t, fmt.Sprint("entries after a write at step ", n), wanted, f.managed())
	}
}

// Claude Code reads .mcp.json, writes a temporary file, and renames that, with no second look.
func TestFaultClientsWriteIsUnderWay(t *testing.T) {
	f := newFleet(t, shelves[:1])
	f.converges(stockOf(shelves[:1], "old", "changed", "dropped"))
	wanted := stockOf(shelves[:1], "new", "changed", "added")
	f.order(wanted)
	f.own[slot{shelves[0].file, "project", "meanwhile"}] = "theirs"
	file, temporary := f.path(".mcp.json"), f.path(".mcp.json.tmp.1.a")
	theirs := strings.Replace(read(t, file), `"mcpServers":{`, `"mcpServers":{"meanwhile":{"command":"theirs"},`, 1)
	var landed chan error
	f.stepped(t, func(_ *process, step writeStep) syscall.Errno {
		if step == (writeStep{"rename", shelves[0].file}) && landed == nil {
			write(t, temporary, theirs)
			landed = make(chan error, 1)
			go func() {
				for now, _ := os.ReadFile(file); !strings.Contains(string(now), "added") && !t.Failed(); now, _ = os.ReadFile(file) {
					time.Sleep(time.Millisecond)
				}
				landed <- os.Rename(temporary, file)
			}()
		}
		return 0
	}, "apply", "-y").exits(0)
	must(t, <-landed)
	f.holds(wanted)
}
