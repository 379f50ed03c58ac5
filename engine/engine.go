// Package engine reconciles a configuration with the clients' files.
//
// A Survey reads the records and the files. Load turns the HCL into entries, Plan compares
// the two, and Apply carries a plan out. A restore is a plan too, made from a backup.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/engine/repo"
	"github.com/mcpform/mcpform/schema"
)

// Options says which configuration an engine serves, and on which machine. Paths are absolute.
type Options struct {
	// Dir is the configuration's folder, and Start the one that the user is in. Both have their links resolved.
	Dir, Start string
	// Global marks the user's own configuration, which belongs to no project.
	Global bool
	// Module marks a module that is checked alone.
	Module bool
	// Cache is the folder for what can be fetched again.
	Cache string
	// State is the folder for the ledger and the backups.
	Home, State string
	OS          string
	// User returns the name that backups are made in.
	User      func() string
	Version   string
	LookupEnv func(string) (string, bool)
	// Program returns where mcpform is installed, for entries that are not committed.
	Program func() string
	// Clients is nil for the built-in ones.
	Clients client.Table
	// Links is set for engines that only look, in one run, so that they follow each link once.
	Links *disk.Resolver
	// Runtimes keep what is not in files.
	Runtimes []live.Runtime
}

// Engine serves one configuration.
type Engine struct {
	Options
	Checkout repo.Checkout
	Masker   *mask.Masker
	Backups  backup.Store

	machine client.Machine
	// owner is the same for every clone and worktree.
	owner func() string
}

// New returns an engine. It reads no configuration yet.
func New(options Options) *Engine {
	e := &Engine{
		Options: options, Checkout: repo.Find(options.Dir), Masker: &mask.Masker{},
		Backups: backup.Store(filepath.Join(options.State, "backups")),
	}
	if e.Clients == nil {
		e.Clients = client.Builtin()
	}
	e.machine = client.Machine{OS: e.OS, Home: e.Home, Start: e.Start, Links: e.Links, Getenv: func(name string) string { v, _ := e.LookupEnv(name); return v }}
	if !e.Global {
		e.machine.Project, e.machine.Main = e.Dir, e.Checkout.Main
	}
	e.owner = sync.OnceValue(func() string {
		if e.Global {
			return "global"
		}
		return e.ownerIn(cmp.Or(e.Checkout.Origin(), e.Checkout.Main))
	})
	return e
}

// ownerIn names the configuration within a repository, which is given by its origin or its main checkout.
func (e *Engine) ownerIn(repository string) string {
	folder, _ := disk.Within(e.Checkout.Root, e.Dir)
	return repository + "//" + folder
}

// Lock keeps every other mcpform of this user from writing until unlock is called.
// If one is at work, it calls waiting, and waits.
func (e *Engine) Lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	lock := flock.New(filepath.Join(e.State, "lock"))
	var taken bool
	if err = os.MkdirAll(e.State, 0o700); err == nil {
		// Backups hold secrets, and a home folder can be a repository. A kill or a full disk can leave the file empty.
		ignore := filepath.Join(e.State, ".gitignore")
		if info, err := os.Stat(ignore); err != nil || info.Size() == 0 {
			_ = os.WriteFile(ignore, []byte("*\n"), 0o600)
		}
		taken, err = lock.TryLock()
	}
	if err == nil && !taken {
		waiting()
		if ctx.Done() == nil {
			err = lock.Lock()
		} else {
			_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
		}
	}
	if ctx.Err() != nil {
		_ = lock.Close()
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s, where the ledger and the backups go: %w", e.Display(e.State), disk.Cause(err))
	}
	// A purge removes the file while it holds the lock, and a lock on that file keeps nobody out.
	if held, err := lock.Stat(); err == nil {
		if now, err := os.Stat(lock.Path()); os.IsNotExist(err) || err == nil && !os.SameFile(held, now) {
			_ = lock.Close()
			return e.Lock(ctx, waiting)
		}
	}
	return func() { _ = lock.Close() }, nil
}

// Unused reports whether no mcpform has ever changed anything for this user.
func (e *Engine) Unused() bool {
	return !slices.ContainsFunc([]string{"backups", ledgerName, approvalsName, record.KeyName}, func(name string) bool {
		return disk.Exists(filepath.Join(e.State, name))
	})
}

// Display shortens a path under the home folder.
func (e *Engine) Display(path string) string {
	if relative, ok := disk.Within(e.Home, path); ok {
		return filepath.ToSlash(filepath.Join("~", relative))
	}
	return path
}

// DisplayPlace names a target's file: a project's as it is committed, and any other by Display.
func (e *Engine) DisplayPlace(p client.Place) string {
	if relative, ok := disk.Within(e.Dir, p.File); ok && p.Scope == schema.Project {
		return relative
	}
	return e.Display(p.File)
}

// ConfigOptions returns what the configuration is read against.
func (e *Engine) ConfigOptions() config.Options {
	return config.Options{
		Dir: e.Dir, Global: e.Global, Module: e.Module, Home: e.Home, Version: e.Version, Clients: e.Clients.Names(), Masker: e.Masker, Allowed: e.Checkout.Holds, Ignored: e.Checkout.Ignores,
		Display: func(path string) string {
			_, inside := disk.Within(e.Checkout.Root, path)
			if relative, err := filepath.Rel(e.Start, path); err == nil && inside && !e.Global {
				return filepath.ToSlash(relative)
			}
			return e.Display(path)
		},
	}
}

// Command returns how to type a command for this configuration.
func (e *Engine) Command(name string) string {
	if e.Global {
		name += " --global"
	}
	return "mcpform " + name
}
