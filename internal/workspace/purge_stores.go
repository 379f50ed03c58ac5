package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/process"
)

// The kinds that are more than files.
const (
	kindEntries    = "entries"
	kindContainers = "containers"
	kindGateways   = "gateways"
	kindSecrets    = "secrets"
	kindApprovals  = "approvals"
	kindLedger     = "ledger"
)

// purgeKind is one kind of what mcpform keeps.
type purgeKind struct {
	name, about string
	// state and cache name its files and folders. Only what is named here is ever removed: those two folders may be shared.
	state, cache []string
}

// purgeKinds lists the kinds in the order of their removal. Those that need the records, and make backups, come first.
func purgeKinds() []purgeKind {
	return []purgeKind{
		{kindEntries, "clients' entries of checkouts that are gone", nil, nil},
		{kindContainers, "services, networks and orphans in Docker", []string{"containers"}, nil},
		{kindGateways, "gateway profiles, and their services and tokens", []string{"gateways", "profile.json"}, nil},
		{"backups", "backups, and copies of replaced HCL", []string{"backups", replacedName}, nil},
		{"recordings", "recorded traffic", []string{"recordings"}, nil},
		{"logs", "servers' logs", []string{"logs"}, nil},
		{"history", "the console's jobs and test calls", []string{"console"}, nil},
		{"caches", "copies of catalogs and modules", nil, []string{"catalogs", "modules"}},
		{"processes", "sandboxes' package caches, and what proxies and launchers leave", []string{"processes", "proxies"}, nil},
		{kindSecrets, "secrets and logins, with their key", []string{"secrets", "logins"}, nil},
		{kindApprovals, "the entries that you have accepted", []string{"approvals.json"}, nil},
		{kindLedger, "who owns which entry, and personal pins", []string{"ledger.json", "journal.json", "objects.json"}, nil},
	}
}

// PurgeKinds names the kinds of what mcpform keeps.
func PurgeKinds() (names []string) {
	for _, kind := range purgeKinds() {
		names = append(names, kind.name)
	}
	return names
}

// housekeeping names the files of the state folder that serve all kinds, and go with the last.
func housekeeping() []string { return []string{record.KeyName, ".gitignore", "lock"} }

// pathsOf returns those of a kind's files and folders that are there.
func (m *machine) pathsOf(kind purgeKind) (paths []string) {
	add := func(dir string, names []string) {
		for _, name := range names {
			if m.ownParts(filepath.Join(dir, name)) != nil {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	add(m.base.State, kind.state)
	add(m.base.Cache, kind.cache)
	return paths
}

// ownParts returns what mcpform has made of a file or folder that it has the name of. That is all of it, unless
// the state or cache folder is also a configuration's or a checkout: there the user may have a modules or secrets too.
func (m *machine) ownParts(path string) (parts []string) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	dir, name := filepath.Split(path)
	if name == ".gitignore" {
		if data, _ := os.ReadFile(path); string(data) != "*\n" {
			return nil
		}
	}
	shared := disk.Resolve(filepath.Clean(dir)) == m.own || len(config.Paths(dir)) > 0 || disk.Exists(filepath.Join(dir, ".git"))
	if !shared || info.Mode().IsRegular() || isLink(path) {
		return []string{path}
	}
	stamped, digest := strings.Repeat("[0-9]", 8)+"-[0-9]*", strings.Repeat("[0-9a-f]", 32)+"*"
	patterns := strings.Fields(".*.mcpform-* " + map[string]string{
		"backups": stamped, replacedName: stamped, "recordings": stamped, "catalogs": digest, "modules": digest + " .staging-*", "logins": digest,
		"containers": "mcpform-*", "gateways": "*.json *.lock *.token", "logs": "*.log *.log.*", "console": "history.db* *.alive opening .gitignore",
		"processes": "running cache", "proxies": "*.sock", kindSecrets: "store.json key lock",
	}[name])
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := filepath.Match(pattern, entry.Name()); return ok }) {
			parts = append(parts, filepath.Join(path, entry.Name()))
		}
	}
	if len(parts) == len(entries) {
		return []string{path}
	}
	return parts
}

// inUse says why a file or folder of the state folder has to stay for now, or returns "".
func (w *Workspace) inUse(path string) string {
	switch name := filepath.Base(path); {
	case name == "processes" && process.Running(path):
		return "a server runs through mcpform"
	case (name == "proxies" || name == "recordings") && len(w.Control().Proxies()) > 0:
		return "a proxy is running"
	case name == "console" && history.InUse(w.engine.State):
		return "mcpform ui is running"
	case name == "containers":
		if leases, _ := os.ReadDir(path); len(leases) > 0 {
			return "it notes containers that a client is using, or that are at another engine"
		}
	case name == "objects.json":
		if notes, _ := w.wholeMachine().Managed(); len(notes) > 0 {
			return "it notes containers or profiles that are still there"
		}
	}
	return ""
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// measure returns the bytes of the files under a path. It follows no link.
func measure(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil // What cannot be read is not counted.
	})
	return bytes
}

// removeTree removes a path and all under it, but of a link only the link. Package caches have read-only folders.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The removal says what stays.
		}
		return nil
	})
	return disk.Cause(os.RemoveAll(path))
}

// tidyAway removes the state and cache folders once no kind is left in them, and returns what else they hold.
// It calls unlock, as late as it can: an apply that waits must not read a key that is about to go.
func (m *machine) tidyAway(unlock func()) (foreign []string, err error) {
	state := m.base.State
	disk.Sweep(&disk.File{Real: filepath.Join(state, record.KeyName)})
	if !slices.ContainsFunc(purgeKinds(), func(k purgeKind) bool { return m.pathsOf(purgeKind{state: k.state}) != nil }) {
		for _, path := range m.pathsOf(purgeKind{state: housekeeping()}) {
			if filepath.Base(path) == "lock" && runtime.GOOS == "windows" {
				unlock()
				_ = os.Remove(path) // Windows does not remove a file that is open, as it is if another mcpform waits.
			} else {
				err = cmp.Or(err, os.Remove(path))
			}
		}
	}
	unlock()
	known := housekeeping()
	for _, kind := range purgeKinds() {
		known = slices.Concat(known, kind.state, kind.cache)
	}
	for _, dir := range slices.Compact([]string{state, m.base.Cache}) {
		entries, unread := os.ReadDir(dir)
		if len(entries) == 0 && unread == nil && !isLink(dir) {
			_ = os.Remove(dir) // It may be a mount point.
		} else if !errors.Is(unread, fs.ErrNotExist) {
			err = cmp.Or(err, unread)
		}
		for _, entry := range entries {
			if !slices.Contains(known, entry.Name()) {
				foreign = append(foreign, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return foreign, err
}
