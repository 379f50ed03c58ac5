//go:build linux || darwin

package process

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// tempPrefix starts the name of every sandbox's temporary folder.
const tempPrefix = "mcpform-sandbox-"

// record is what a keeper leaves on disk while it runs, for the case that it is killed.
type record struct {
	boot, temp string
	keeper     identity
	members    []identity
}

// recordPath returns the file for a server's record, or nothing if records are not kept.
func recordPath(folder string, server identity) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, fmt.Sprintf("%d-%d", server.pid, server.start))
}

// labelMark comes before the label in the name of a record.
const labelMark = "@"

// recordOf is recordPath with the label, if there is one.
func (o *orders) recordOf(server identity) string {
	path := recordPath(o.records, server)
	if path == "" || o.label == "" {
		return path
	}
	return path + labelMark + o.label
}

// write replaces the record in one step, since other launchers read it.
func (r record) write(path string) error {
	text := fmt.Appendf(nil, "%q %q\n", r.boot, r.temp)
	for _, id := range append([]identity{r.keeper}, r.members...) {
		text = fmt.Appendln(text, id.pid, id.start)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// readRecord is the reverse of write.
func readRecord(path string) (record, error) {
	var r record
	text := strings.NewReader(head(path, 1<<20))
	if _, err := fmt.Fscanf(text, "%q %q\n%d %d\n", &r.boot, &r.temp, &r.keeper.pid, &r.keeper.start); err != nil {
		return record{}, err
	}
	for text.Len() > 0 {
		var id identity
		if _, err := fmt.Fscanln(text, &id.pid, &id.start); err != nil {
			return record{}, err
		}
		r.members = append(r.members, id)
	}
	return r, nil
}

// sweep clears up after keepers that were killed.
func sweep(folder string, log func(string, ...any)) {
	files, _ := os.ReadDir(folder)
	boot := bootID()
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		r, err := readRecord(path)
		if err != nil {
			// A fresh one is being written; an old one was cut short.
			if info, err := file.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
				continue
			}
		} else if r.boot == boot {
			if r.keeper.alive() {
				continue
			}
			// Without a boot id, nothing shows that these are still the same processes.
			if boot != "" {
				if count := killSurvivors(r.members); count > 0 {
					log("killed what an earlier run left behind (processes: %d)", count)
				}
			}
		}
		removeTemp(r.temp)
		_ = os.Remove(path)
	}
}

// killSurvivors kills the family of processes that have lost their keeper, and returns its size.
func killSurvivors(known []identity) int {
	count := 0
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		members := family(table(), known)
		if len(members) == 0 {
			break
		}
		count = max(count, len(members))
		for _, member := range members {
			known = append(known, member.identity)
		}
		signalAll(members, syscall.SIGKILL)
	}
	return count
}

// removeTemp removes a sandbox's temporary folder, and never anything else that a damaged record names.
func removeTemp(folder string) {
	if !strings.HasPrefix(filepath.Base(folder), tempPrefix) || os.RemoveAll(folder) == nil {
		return
	}
	// Some tools, such as Go's, leave folders that they cannot write to.
	_ = filepath.WalkDir(folder, func(path string, file fs.DirEntry, _ error) error {
		if file != nil && file.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder)
}
