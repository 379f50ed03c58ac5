package disk

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"time"
)

const (
	// staleAfter is the age at which the clients take a lock over.
	staleAfter = 10 * time.Second
	lockWait   = 30 * time.Second
)

// LockDir takes a client's lock: a folder that is held by making it and freed by removing it.
//
// The fraction of a second in the folder's time is set from holder. The caller must be the only
// live process with that holder, so a lock that bears it was left by a kill, and is taken over at once.
func LockDir(path, holder string) (unlock func(), err error) {
	mark := time.Duration(crc32.ChecksumIEEE([]byte(holder))%9_999_999+1) * 100
	for deadline := time.Now().Add(lockWait); ; {
		err := os.Mkdir(path, 0o755)
		if err == nil {
			break
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, Cause(err)
		}
		info, err := os.Stat(path)
		abandoned := err == nil && (time.Since(info.ModTime()) > staleAfter || info.ModTime().Nanosecond() == int(mark))
		if abandoned && os.Remove(path) == nil {
			continue
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("its client has held the lock %s for over %s", path, lockWait)
		}
		time.Sleep(5 * time.Millisecond)
	}
	touch := func() { _ = os.Chtimes(path, time.Time{}, time.Now().Truncate(time.Second).Add(mark)) }
	touch()
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(staleAfter / 4); ; touch() {
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	}()
	return func() {
		done <- struct{}{}
		_ = os.Remove(path)
	}, nil
}
