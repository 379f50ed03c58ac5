package workspace

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// startingTurn is how long a server counts against the bound on those that start at once.
const startingTurn = time.Second

// sideBySide visits n servers, of which only so many start at once. If ctx ends, it returns its cause once all are over.
func sideBySide(ctx context.Context, n int, visit func(i int)) error {
	turns := make(chan struct{}, max(8, 2*runtime.NumCPU()))
	var all sync.WaitGroup
	for i := range n {
		select {
		case turns <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		all.Go(func() {
			// A slow server gives up its turn, so that hung ones cannot hold all of them.
			leave := sync.OnceFunc(func() { <-turns })
			defer leave()
			defer time.AfterFunc(startingTurn, leave).Stop()
			visit(i)
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

// each calls f for 0 to n, side by side or in turn.
func each(n int, together bool, f func(i int)) {
	var group errgroup.Group
	if group.SetLimit(1); together {
		group.SetLimit(4 * runtime.GOMAXPROCS(0)) // Some are always waiting for the providers.
	}
	for i := range n {
		group.Go(func() error { f(i); return nil })
	}
	_ = group.Wait()
}
