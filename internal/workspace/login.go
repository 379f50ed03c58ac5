package workspace

import (
	"context"
	"fmt"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/login"
	"github.com/mcpform/mcpform/schema"
)

// Login has the user log in to a server. visit is given the address that the user has to open.
func (w *Workspace) Login(ctx context.Context, t Target, visit func(address string)) (*login.Info, error) {
	l, server, err := w.remote(ctx, t)
	if err != nil {
		return nil, err
	}
	settings, err := l.OAuth(ctx)
	if err != nil {
		return nil, masked(l.Log, err).Err()
	}
	info, err := l.Logins().Login(ctx, server, settings, visit)
	return info, masked(l.Log, err).Err()
}

// Logout ends the login to a server.
func (w *Workspace) Logout(ctx context.Context, t Target) (*login.Ended, error) {
	l, server, err := w.remote(ctx, t)
	if err != nil {
		return nil, err
	}
	ended, err := l.Logins().Logout(ctx, server)
	return ended, masked(l.Log, err).Err()
}

// remote resolves a target that has a URL.
func (w *Workspace) remote(ctx context.Context, t Target) (l *launch.Launch, server login.Server, err error) {
	if err = w.requireHome(); err != nil {
		return nil, server, err
	}
	e, err := w.Target(t)
	if err != nil {
		return nil, server, err
	}
	if err = e.reachable(); err != nil {
		return nil, server, err
	}
	if e.spec.Launch.Transport == schema.Transport_STDIO {
		return nil, server, diag.New(fmt.Sprintf("server %q is a program, and only one with a URL has a login", e.Name), "A program gets its credentials from secret() or env().")
	}
	l, err = e.launch()
	if l.Log = logfile.Discard(); err == nil {
		server, err = l.Remote(ctx)
	}
	return l, server, masked(l.Log, err).Err()
}
