package test

import "testing"

func TestFaultKillBetweenTwoFiles(t *testing.T) {
	before := stockOf(shelves, "old", "kept", "changed", "dropped")
	killed := stockOf(shelves, "old", "kept").with(stockOf(shelves, "new", "changed", "added"))
	for name, next := range map[string]stock{"same": killed, "reverted": before, "emptied": {}, "changed": stockOf(shelves, "newer", "changed", "added")} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, shelves)
			f.converges(before)
			f.order(killed)
			files := f.files()
			apply, release := f.stalledApply()
			apply.kill()
			release()
			f.requireWhole(files, before, killed)
			f.converges(next)
			f.mcpform("check").exits(0)
			f.mcpform("backup", "list").exits(0)
			f.empties()
		})
	}
}

func TestFaultRestoreKeepsWhatAKilledApplyOwned(t *testing.T) {
	f := newFleet(t, shelves[:3])
	f.order(stockOf(shelves[:3], "new", "added"))
	apply, release := f.stalledApply()
	apply.kill()
	release()
	written := f.managed()
	f.converges(nil)
	f.mcpform("restore", "-y").exits(0)
	same(t, "restored entries", written, f.managed())
	f.empties()
}
