package traffic

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/disk"
)

// Limits bound the store.
type Limits struct {
	// One and All are the bytes of a recording, and of them all.
	One, All int64
	Count    int
	// Age counts from a recording's last message, or from its import.
	Age time.Duration
	// Backlog is the bytes that may wait for the disk.
	Backlog int
}

func (s Store) limits() Limits {
	l := s.Limits
	return Limits{cmp.Or(l.One, 250e6), cmp.Or(l.All, 1000e6), cmp.Or(l.Count, 1000), cmp.Or(l.Age, 30*24*time.Hour), cmp.Or(l.Backlog, 96<<20)}
}

// prune removes the oldest recordings until the rest are within the limits, and reports whether their
// size is. Those that are being written stay.
func (s Store) prune() bool {
	type stored struct {
		dir  string
		size int64
		time time.Time
	}
	var all []stored
	var total int64
	for _, id := range s.ids() {
		dir := filepath.Join(s.Dir, id)
		all = append(all, stored{dir, sizeOf(dir), modified(dir)})
		total += all[len(all)-1].size
	}
	slices.SortFunc(all, func(a, b stored) int { return a.time.Compare(b.time) })
	limits, count := s.limits(), len(all)
	for _, r := range all {
		age := time.Since(r.time)
		remove := total > limits.All || count > limits.Count || age > limits.Age
		if !disk.Exists(filepath.Join(r.dir, headerFile)) {
			remove = age > time.Minute // Its writer was killed, or is about to take the lock.
		}
		if remove && !locked(r.dir) && os.RemoveAll(r.dir) == nil {
			total, count = total-r.size, count-1
		}
	}
	return total <= limits.All
}

func sizeOf(dir string) int64 {
	if info, err := os.Stat(filepath.Join(dir, messagesFile)); err == nil {
		return info.Size()
	}
	return 0
}

func modified(dir string) time.Time {
	for _, path := range []string{filepath.Join(dir, messagesFile), dir} {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Now()
}
