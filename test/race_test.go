package test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// race has Claude Code add servers to a scope, one after another, and applies as often as it can meanwhile.
// Each apply adds a server and changes another, and the next one shows whether that has lasted.
func (c claude) race(scope string, writes int, random *rand.Rand, counts *tally) {
	t := c.t
	ours, theirs := servers{}, servers{}
	apply := func() {
		drift := false
		var plan struct{ Changes []struct{ Cause string } }
		c.declare(ours)
		must(t, json.Unmarshal([]byte(c.mcpform("apply", "-y", "--json").exits(0)), &plan))
		for _, change := range plan.Changes {
			drift = drift || change.Cause == "drift"
		}
		if drift {
			counts.add("applies that Claude Code overwrote, and the next one mended")
		}
		// Claude Code writes .mcp.json from what it has read earlier, with no lock and no second look.
		same(t, "an apply was lost under Claude Code's lock", false, drift && scope != "project")
	}
	for i, round := 0, 0; i < writes; i++ {
		added := address{scope, fmt.Sprint("theirs-", i)}
		theirs[added] = "theirs"
		add := c.mcp("add", "--scope", scope, added.Name, "--", "theirs")
		for first := true; first || add.running(); first, round = false, round+1 {
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			ours[address{scope, fmt.Sprint("ours-", round)}], ours[address{scope, "changing"}] = "ours", fmt.Sprint("ours-", round)
			apply()
			counts.add("applies")
		}
		add.exits(0)
		counts.add("writes of Claude Code")
		same(t, "the server that Claude Code added", "theirs", c.found()[added])
	}
	apply()
	c.settled()
	same(t, "entries", ours.with(theirs), c.found())
	c.mcpform("destroy", "-y").exits(0)
	same(t, "entries after destroy", theirs, c.found())
}

func TestFaultRaceWithClaude(t *testing.T) {
	program := tool(t, claudeProgram)
	for i, scope := range scopes {
		t.Run(scope, func(t *testing.T) {
			isolated(t, func() {
				counts, random := newTally(t, scope+" scope"), rand.New(rand.NewPCG(*seed, uint64(i)))
				for range rounds(1, 17) {
					newClaude(newMachine(t).newProject("shop"), program).race(scope, rounds(4, 20), random, counts)
				}
			})
		})
	}
}
