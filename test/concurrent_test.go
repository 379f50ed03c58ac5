package test

import (
	"fmt"
	"testing"
)

func TestFaultAppliesAtOnceLoseNothing(t *testing.T) {
	m := newMachine(t)
	projects := []*project{m.newProject("a"), m.newProject("b"), m.newProject("c")}
	// The last round declares nothing, which shows that no claim was lost either.
	for _, names := range [][]string{{"one", "two"}, {"two", "three"}, {"three", "four"}, nil} {
		declared, shared := make([]servers, len(projects)), servers{}
		for i, p := range projects {
			for _, name := range names {
				command, name := "for-"+names[0], fmt.Sprintf("%s-%d", name, i)
				declared[i] = declared[i].with(everywhere(command, name))
				shared[address{"user", "user-" + name}] = command
			}
			p.declare(declared[i])
		}
		var applies []*process
		for i := range 3 * len(projects) {
			applies = append(applies, projects[i%len(projects)].mcpform("apply", "-y"))
		}
		for _, apply := range applies {
			apply.exits(0)
		}
		for i, p := range projects {
			same(t, "entries of "+p.dir, declared[i].with(shared), p.found())
			p.settled()
		}
	}
}

func TestFaultApplyWaitsForClaudesLock(t *testing.T) {
	p := newMachine(t).newProject("shop")
	earlier, ours := everywhere("theirs", "earlier"), everywhere("ours", "one")
	p.byHand(earlier)
	p.declare(ours)
	before := read(t, p.claudeState())
	apply, release := p.stalledApply()
	same(t, "the locked file", before, read(t, p.claudeState()))

	meanwhile := servers{{"user", "meanwhile"}: "theirs", {"local", "meanwhile"}: "theirs"}
	p.byHand(meanwhile)
	editJSON(t, p.claudeState(), nil, func(state map[string]any) { state["theme"] = "dark" })
	release()
	apply.exits(0)
	p.settled()
	same(t, "entries", ours.with(earlier).with(meanwhile), p.found())
	same(t, "theme", "dark", readJSON(t, p.claudeState())["theme"])
}

func TestFaultApplyGivesWayIfTheLocksHolderTakesItsName(t *testing.T) {
	p := newMachine(t).newProject("shop")
	p.declare(everywhere("ours", "one"))
	apply, release := p.stalledApply()
	theirs := servers{{"user", "user-one"}: "theirs"}
	p.byHand(theirs)
	release()
	apply.fails(".claude.json", "changed after the plan")
	same(t, "entries", theirs, p.found())
}
