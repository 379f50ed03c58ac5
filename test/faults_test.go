package test

import (
	"flag"
	"maps"
	"slices"
	"sync"
	"testing"
)

// The fault harness is the tests named TestFault. They are short and seeded by default. The long run is
//
//	go test ./test -run TestFault -long -timeout 1h
var (
	long = flag.Bool("long", false, "run the fault harness at full length")
	seed = flag.Uint64("seed", 1, "the seed of the fault harness")
)

// rounds picks a count by the length of the run.
func rounds(short, full int) int {
	if *long {
		return full
	}
	return short
}

// tally counts what a test has met, and logs that at its end.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func newTally(t *testing.T, title string) *tally {
	c := &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(c.counts)) {
			t.Logf("%s: %s: %d", title, name, c.counts[name])
		}
	})
	return c
}

func (c *tally) add(name string) {
	c.Lock()
	defer c.Unlock()
	c.counts[name]++
}
