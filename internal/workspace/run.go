package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// Run is the launcher: it serves a client the server that an entry's arguments describe. It reads no HCL.
func Run(ctx context.Context, options Options, args []string, client mcp.Transport) error {
	spec, err := launcher.Parse(args, os.LookupEnv)
	if err != nil {
		return err
	}
	for _, name := range spec.Needs() {
		if lacks(name, os.Getenv(name)) {
			_ = os.Unsetenv(name)
		}
	}
	m, err := openMachine(options)
	if err != nil {
		return err
	}
	l, w, err := m.launch(spec, os.Environ())
	l.Log = w.openLog(spec)
	defer func() { _ = l.Log.Close() }()
	if err == nil && len(spec.Secrets()) > 0 {
		err = w.engine.CheckAccepted(spec)
	} else {
		l.Accepted = func() error { return w.engine.CheckAccepted(spec) }
	}
	if spec.Record {
		defer w.recordLaunch(l)()
	}
	if err == nil {
		err = l.Serve(ctx, client)
	}
	// What goes to standard error ends up in the client's own logs.
	diags := masked(l.Log, err)
	for _, d := range diags {
		l.Log.Printf("%s", strings.TrimSpace(d.Summary+". "+d.Detail))
	}
	return diags.Err()
}

// masked returns an error without the secrets that a log knows.
func masked(log *logfile.Log, err error) (diags diag.List) {
	diags.Add(err)
	for i, d := range diags {
		diags[i].Summary, diags[i].Detail = log.Mask(d.Summary), log.Mask(d.Detail)
	}
	return diags
}

// lacks reports whether a value is what a client gives for a variable that it is asked for and does not have.
func lacks(name, value string) bool { return value == "" || value == "${env:"+name+"}" }

// launch puts a spec in its setting, and returns the workspace that it runs in. It has
// no log yet. Both are returned even with an error, so that it can be logged.
func (m *machine) launch(spec *launcher.Spec, environ []string) (*launch.Launch, *Workspace, error) {
	l := &launch.Launch{Spec: spec, State: m.base.State, Secrets: m.resolver(environ), Docker: m.docker}
	var err error
	dir := spec.Config
	if spec.Scope == schema.Project {
		start, _ := l.Lookup(launcher.StartVariable)
		if dir = cmp.Or(projectAround(start, spec.Config), projectAround(m.base.Start, spec.Config)); dir == "" && spec.NeedsProject() {
			err = diag.New(fmt.Sprintf("the project of server %q is not in %s or above it", spec.Name, m.base.Start), "Start the client in the project's folder.")
		}
	} else if dir != "" && !disk.Exists(dir) {
		err = diag.New(fmt.Sprintf("server %q belongs to the configuration in %s, which is gone", spec.Name, dir), "Run mcpform apply where it is now.")
	}
	w := m.at(cmp.Or(dir, m.base.Start))
	if dir != "" {
		l.Secrets.Project, l.Secrets.Repository = dir, w.repository()
	}
	if err == nil && spec.ToolPins != "" {
		l.Pinned, err = m.at(cmp.Or(dir, m.own)).engine.PinnedTools(spec)
	}
	return l, w, err
}

func (w *Workspace) openLog(spec *launcher.Spec) *logfile.Log {
	log, err := logfile.Open(w.logPath(spec.Scope, spec.Name))
	if err != nil {
		return logfile.Discard() // A server is more use without a log than not at all.
	}
	return log
}

// projectAround returns the configuration that lies at a path within a repository, looking from a folder upward.
func projectAround(start, within string) string {
	if !filepath.IsAbs(start) || !filepath.IsLocal(cmp.Or(within, ".")) {
		return ""
	}
	outside := ""
	for dir := disk.Resolve(start); ; dir = filepath.Dir(dir) {
		candidate := filepath.Join(dir, within)
		if disk.Exists(filepath.Join(candidate, record.LockName)) || len(config.Paths(candidate)) > 0 {
			if disk.Exists(filepath.Join(dir, ".git")) {
				return candidate
			}
			outside = cmp.Or(outside, candidate)
		}
		// A repository without the configuration is not the project, unless it is a submodule of it.
		if info, err := os.Stat(filepath.Join(dir, ".git")); filepath.Dir(dir) == dir || err == nil && info.IsDir() {
			return outside
		}
	}
}

// resolver returns the secrets of no project.
func (m *machine) resolver(environ []string) *secret.Resolver {
	return &secret.Resolver{Store: m.store(), Home: m.base.Home, Project: m.base.Home, Environ: environ}
}

func (m *machine) store() *secret.Store { return secret.Open(m.base.State, os.Getenv) }

func (w *Workspace) logPath(scope schema.Scope, name string) string {
	key := []string{string(scope), name}
	if scope != schema.User {
		key = slices.Concat(key, []string{w.engine.Checkout.Main})
	}
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return filepath.Join(w.engine.State, "logs", fmt.Sprintf("%s-%x.log", config.Label(name), sum[:4]))
}
