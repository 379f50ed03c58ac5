// Package workspace does each thing that a user can ask of mcpform, once. The commands only present it.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/gateway"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/host"
	"github.com/mcpform/mcpform/engine/repo"
)

// Options says which configuration to open.
type Options struct {
	// Start is the folder to look from; "" is the current one.
	Start  string
	Global bool
	// Version is mcpform's own.
	Version string
	// Providers holds the arguments that make this program serve the built-in providers.
	Providers []string
	// Waiting is called when another mcpform holds the lock.
	Waiting func()
	// Progress is told of slow work, from any goroutine.
	Progress func(line string)
	// Interruptible returns a context that ends when the user gives up, for work that has to be taken back then.
	Interruptible func() (context.Context, context.CancelFunc)
	// Context may be nil. Once it has ended, no change is begun, and the lock is not waited for.
	Context context.Context
	// Pool shares the providers between workspaces. It may be nil.
	Pool *Pool
}

// Workspace is a configuration on this machine, or the folder where one could be.
type Workspace struct {
	*machine
	engine *engine.Engine
	// found says that the folder has a configuration.
	found bool
}

// machine is what the workspaces of one run share.
type machine struct {
	options Options
	base    engine.Options
	// own is the folder of the user's global configuration.
	own string
	// broken says why the global configuration's client blocks cannot be had.
	broken  error
	host    *host.Host
	docker  *container.Docker
	gateway *gateway.Gateway
}

// Open finds the configuration. It is no error if there is none.
func Open(options Options) (*Workspace, error) {
	m, err := openMachine(options)
	if err != nil {
		return nil, err
	}
	if m.base.Home != "" && disk.Exists(m.own) {
		m.base.Clients, m.broken = config.Clients(m.at(m.own).engine.ConfigOptions())
	}
	if options.Global {
		return m.at(m.own), nil
	}
	return m.at(find(m.base.Start)), nil
}

func openMachine(options Options) (*machine, error) {
	start, err := filepath.Abs(options.Start)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", start)
	}
	start = disk.Resolve(start)
	home, _ := os.UserHomeDir() // check works without one.
	if options.Context == nil {
		options.Context = context.Background()
	}
	m := &machine{options: options, own: disk.Resolve(filepath.Join(userDir("XDG_CONFIG_HOME", "APPDATA", home, ".config"), "mcpform"))}
	m.base = engine.Options{
		Start: start, Home: home, OS: runtime.GOOS, Version: options.Version, LookupEnv: os.LookupEnv, User: sync.OnceValue(userName), Program: sync.OnceValue(program),
		State: filepath.Join(userDir("XDG_STATE_HOME", "LOCALAPPDATA", home, ".local/state"), "mcpform"),
		Cache: filepath.Join(userDir("XDG_CACHE_HOME", "LOCALAPPDATA", home, ".cache"), "mcpform"),
	}
	m.openDocker()
	m.openGateway()
	return m, nil
}

// program returns mcpform's place on PATH, with links unresolved: desktop programs lack the shell's
// PATH, and package managers move the real file. Only if it is not on PATH is it this very file.
func program() string {
	if path, err := exec.LookPath("mcpform"); err == nil && filepath.IsAbs(path) {
		return path
	}
	self, _ := os.Executable()
	return self
}

// at returns the workspace of the configuration in a folder.
func (m *machine) at(dir string) *Workspace {
	options := m.base
	options.Dir, options.Global = dir, dir == m.own
	return &Workspace{m, engine.New(options), len(config.Paths(dir)) > 0 || disk.Exists(filepath.Join(dir, config.LocalFile))}
}

// Size returns the bytes of HCL in the configuration's committed files.
func (w *Workspace) Size() (size int64) {
	for _, path := range config.Paths(w.engine.Dir) {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

// Command returns how to type a command for this configuration.
func (w *Workspace) Command(name string) string { return w.engine.Command(name) }

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return fmt.Sprintf("uid %d", os.Getuid())
}

// userDir returns one of the XDG base folders, which has a counterpart on Windows.
func userDir(variable, onWindows, home, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	if dir := os.Getenv(onWindows); runtime.GOOS == "windows" && dir != "" {
		return dir
	}
	return filepath.Join(home, fallback)
}

// find returns the nearest folder with a configuration, up to the repository's root, or else start.
// A personal file counts only if there is no committed one, so that it can never change what check sees.
func find(start string) string {
	root, personal := repo.Find(start).Root, ""
	for dir := start; ; dir = filepath.Dir(dir) {
		if len(config.Paths(dir)) > 0 {
			return dir
		}
		if personal == "" && disk.Exists(filepath.Join(dir, config.LocalFile)) {
			personal = dir
		}
		if dir == root {
			return cmp.Or(personal, start)
		}
	}
}

// Close lets go of the providers, and of the Docker engine.
func (w *Workspace) Close() {
	w.docker.Close()
	if w.host != nil {
		w.options.Pool.release(w.host)
		w.host = nil
	}
}

// Titles returns how people call the named clients.
func (w *Workspace) Titles(clients ...string) []string { return w.engine.Clients.Titles(clients) }

// providers starts the built-in providers if need be, and does not wait for them.
func (w *Workspace) providers() (*host.Host, error) {
	if w.host != nil {
		return w.host, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find mcpform's own program, to start its providers: %w", err)
	}
	timeout, err := time.ParseDuration(cmp.Or(os.Getenv("MCPFORM_PROVIDER_TIMEOUT"), "10s"))
	if err != nil {
		return nil, diag.New("MCPFORM_PROVIDER_TIMEOUT is not a duration", "Write it as 30s or 2m.")
	}
	options := host.Options{
		Builtin: append([]string{self}, w.options.Providers...), Timeout: timeout,
		Plugins: filepath.Join(w.own, "plugins"), Path: filepath.SplitList(os.Getenv("PATH")),
	}
	// A home folder that is a repository holds the user's own programs.
	if _, atHome := disk.Within(w.engine.Checkout.Root, disk.Resolve(w.engine.Home)); !atHome && !w.engine.Global {
		options.Repository = w.engine.Checkout.Root
	}
	w.host = w.options.Pool.take(options)
	return w.host, nil
}

func (w *Workspace) requireConfig() error {
	switch {
	case w.found:
		return nil
	case config.IsModule(w.engine.Dir):
		return w.refuseModule()
	case w.engine.Global:
		return diag.New("there is no global configuration", fmt.Sprintf("Run mcpform init --global, or write one in %s.", w.engine.Display(filepath.Join(w.own, config.MainFile))))
	}
	return diag.New("there is no "+config.MainFile+" in this folder, or above it in the repository",
		"Run mcpform init to write one. Or name another folder with -C DIR, or take your own configuration with --global.")
}

func (w *Workspace) requireHome() error {
	if w.engine.Home == "" {
		return diag.New("the home folder is not known", "Set HOME.")
	}
	return nil
}

func (w *Workspace) lock() (unlock func(), err error) {
	if err := w.requireHome(); err != nil {
		return nil, err
	}
	return w.engine.Lock(w.options.Context, w.options.Waiting)
}

// Place says where a configuration is.
type Place struct {
	// Dir is its folder, and Shown that folder as people read it.
	Dir, Shown string
	// State is mcpform's private folder.
	State, User   string
	Global, Found bool
}

// Place returns where the configuration is, or would be.
func (w *Workspace) Place() (Place, error) {
	e := w.engine
	return Place{Dir: e.Dir, Shown: e.Display(e.Dir), State: e.State, User: e.User(), Global: e.Global, Found: w.found}, w.requireHome()
}

// HasConfiguration reports whether the folder has a configuration.
func (w *Workspace) HasConfiguration() bool { return w.found }

// OrGlobal returns the user's global configuration if that is asked for, and otherwise this one. Closing either closes both.
func (w *Workspace) OrGlobal(global bool) *Workspace {
	if global {
		return w.at(w.own)
	}
	return w
}
