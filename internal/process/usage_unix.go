//go:build linux || darwin

package process

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Measure watches the servers that any mcpform has started with a Spec's State and Label.
func Measure(state, label string) (u Usage, err error) {
	folder := filepath.Join(state, "running")
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return u, err
	}
	var known []identity
	for _, file := range files {
		if _, own, _ := strings.Cut(file.Name(), labelMark); own != label {
			continue
		}
		if r, err := readRecord(filepath.Join(folder, file.Name())); err == nil && r.boot == bootID() && r.keeper.alive() {
			u.Running, known = u.Running+1, append(known, r.members...)
		}
	}
	if u.Running == 0 {
		return u, nil
	}
	members := family(table(), known)
	before, began := worked(members), time.Now()
	u.Processes, u.MemoryBytes = len(members), uint64(resident(members))
	time.Sleep(sampleTime)
	var spent time.Duration
	for pid, after := range worked(members) {
		if earlier, ok := before[pid]; ok {
			spent += max(0, after-earlier)
		}
	}
	u.CPUPercent = math.Round(1000*float64(spent)/float64(time.Since(began))) / 10
	return u, nil
}

// Running reports whether any server that was started with a Spec's State still runs.
func Running(state string) bool {
	folder := filepath.Join(state, "running")
	files, _ := os.ReadDir(folder) // None has been started.
	return slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		r, err := readRecord(filepath.Join(folder, file.Name()))
		return err == nil && r.boot == bootID() && r.keeper.alive()
	})
}
