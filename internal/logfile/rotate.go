package logfile

import (
	"bytes"
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	// maxFile is the size at which a log becomes the older file.
	maxFile  = 1_000_000
	lockWait = time.Second
)

func older(path string) string { return path + ".1" }

// appendLines adds whole lines to a log, and rotates it as it fills. What cannot be written is dropped.
// The file is not kept open, since another process may rotate it, and Windows renames no open file.
func appendLines(path string, lines []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	// Without the lock it is still safe to append, though not to rotate.
	lock := flock.New(path + ".lock")
	locked, _ := lock.TryLockContext(ctx, 2*time.Millisecond)
	defer lock.Close()
	for {
		rest, err := fill(path, lines, maxFile)
		if lines = rest; err != nil || len(lines) == 0 {
			return
		}
		if !locked || os.Rename(path, older(path)) != nil {
			_, _ = fill(path, lines, 2*maxFile) // The next batch tries again.
			return
		}
	}
}

// fill appends the lines that fit within a size, and returns the others.
func fill(path string, lines []byte, size int64) (rest []byte, err error) {
	file, err := create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	room := max(0, min(size-info.Size(), int64(len(lines))))
	end := bytes.LastIndexByte(lines[:room], '\n') + 1
	if n, err := file.Write(lines[:end]); err != nil {
		// A full disk must not leave half a line for the next to run on from.
		_ = os.Truncate(path, info.Size()+int64(bytes.LastIndexByte(lines[:n], '\n')+1))
		return nil, err
	}
	return lines[end:], nil
}
