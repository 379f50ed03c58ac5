package engine

import (
	"errors"
	"runtime"
	"sync"
)

// together runs functions side by side, and joins their errors.
func together(tasks []func() error) error {
	errs := make([]error, len(tasks))
	var wait sync.WaitGroup
	for i, task := range tasks {
		wait.Go(func() { errs[i] = task() })
	}
	wait.Wait()
	return errors.Join(errs...)
}

// inParts calls f for ranges that cover 0 to n, side by side if there is enough to share out.
func inParts(n int, f func(from, to int)) {
	size := max(128, n/runtime.GOMAXPROCS(0)/2)
	var wait sync.WaitGroup
	for from := size; from < n; from += size {
		wait.Go(func() { f(from, min(n, from+size)) })
	}
	f(0, min(n, size))
	wait.Wait()
}
