package disk

import (
	"io/fs"
	"os"
	"time"
)

// tick is how far a file's time may lag behind the clock.
const tick = 20 * time.Millisecond

// Stamps tells, without reading them, whether some files or folders have changed since a moment.
type Stamps struct {
	since time.Time
	infos map[string]fs.FileInfo
	// unsure says that a file was written so near that moment that a second write could have the same time.
	unsure bool
}

// NewStamps returns stamps for what is read from now on.
func NewStamps() *Stamps { return &Stamps{since: time.Now(), infos: map[string]fs.FileInfo{}} }

// Add notes how some paths are, which need not exist. It is best done before they are read.
func (s *Stamps) Add(paths ...string) {
	for _, path := range paths {
		if _, known := s.infos[path]; !known {
			info, err := os.Stat(path)
			s.infos[path] = info
			s.unsure = s.unsure || err == nil && info.ModTime().After(s.since.Add(-tick)) && info.ModTime().Before(time.Now().Add(tick))
		}
	}
}

// Modified returns when a path that has been added was last written.
func (s *Stamps) Modified(path string) time.Time {
	if info := s.infos[path]; info != nil {
		return info.ModTime()
	}
	return s.since
}

// Changed reports whether one of the paths may have changed.
func (s *Stamps) Changed() bool {
	for path, was := range s.infos {
		if is, _ := os.Stat(path); !sameStamp(was, is) {
			return true
		}
	}
	return s.unsure
}

// sameStamp compares two looks at a path. Nil is for a missing file.
func sameStamp(was, is fs.FileInfo) bool {
	if was == nil || is == nil {
		return was == is
	}
	return os.SameFile(was, is) && was.ModTime().Equal(is.ModTime()) && was.Size() == is.Size() && was.Mode() == is.Mode()
}
