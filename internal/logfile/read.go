package logfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/disk"
)

const pollEvery = 100 * time.Millisecond

// Tail returns the last lines of a log, reaching into the older file. A missing log has none.
func Tail(path string, lines int) ([]string, error) {
	all, err := (&reader{path: path}).next()
	return last(all, lines), err
}

// Follow calls f with the last lines of a log and then with each new one, across rotation.
// It waits for a log that is missing, and returns nil when the context ends.
func Follow(ctx context.Context, path string, lines int, f func(line string)) error {
	r := &reader{path: path}
	fresh, err := r.next()
	for fresh = last(fresh, lines); err == nil; fresh, err = r.next() {
		for _, line := range fresh {
			f(line)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollEvery):
		}
	}
	return err
}

// reader remembers how far a log has been read. It holds no file open, which on Windows would stop rotation.
type reader struct {
	path string
	seen snapshot
}

// snapshot is the whole lines that a file had. A missing file has no info.
type snapshot struct {
	info fs.FileInfo
	data []byte
}

// continues reports whether a file is an earlier one, perhaps with more lines. A new file may reuse an old one's number.
func (s snapshot) continues(earlier snapshot) bool {
	return s.info != nil && earlier.info != nil && os.SameFile(s.info, earlier.info) && bytes.HasPrefix(s.data, earlier.data)
}

// next returns the lines that have been added.
func (r *reader) next() ([]string, error) {
	if info, err := os.Stat(r.path); err == nil && r.seen.info != nil && info.Size() == r.seen.info.Size() && info.ModTime().Equal(r.seen.info.ModTime()) {
		return nil, nil
	}
	current, err := read(r.path)
	if err != nil {
		return nil, err
	}
	files := []snapshot{current}
	if !current.continues(r.seen) {
		old, err := read(older(r.path))
		if err != nil {
			return nil, err
		}
		// They are the same file if it was rotated between the two reads.
		if !old.continues(current) {
			files = []snapshot{old, current}
		}
	}
	var lines []string
	for _, file := range files {
		if file.info == nil {
			continue
		}
		data := file.data
		if file.continues(r.seen) {
			data = data[len(r.seen.data):]
		}
		for line := range strings.Lines(string(data)) {
			lines = append(lines, clean(strings.TrimSuffix(line, "\n")))
		}
		r.seen = file
	}
	return lines, nil
}

func read(path string) (s snapshot, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		defer file.Close()
		s.info, err = file.Stat()
	}
	if err == nil {
		// No file that mcpform wrote is larger.
		s.data, err = io.ReadAll(io.NewSectionReader(file, max(0, s.info.Size()-2*maxFile), 2*maxFile))
	}
	if err != nil {
		return snapshot{}, fmt.Errorf("cannot read the log %s: %w", path, disk.Cause(err))
	}
	s.data = s.data[:bytes.LastIndexByte(s.data, '\n')+1]
	return s, nil
}
