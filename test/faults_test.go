package test

import "flag"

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
