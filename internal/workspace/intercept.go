package workspace

import (
	"path/filepath"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
)

// Control returns how to watch and steer this user's running proxies: all, or those with some ids or servers.
func (w *Workspace) Control(only ...string) control.Client {
	return control.Client{Folder: control.Folder(filepath.Join(w.base.State, "proxies")), Only: only}
}

// openControl gives a tap its channel, and returns how to end that. Traffic that need not be held goes on without one.
func (w *Workspace) openControl(tap *traffic.Tap, l *launch.Launch, info control.Proxy) (end func(), err error) {
	var hub *control.Hub
	if err = w.requireHome(); err == nil {
		hub, err = w.Control().Folder.Open(info, l.KnownInTraffic())
	}
	switch {
	case err != nil && info.Rule != nil:
		return func() {}, diag.New("cannot intercept without a channel for mcpform traffic: "+err.Error(), "Set XDG_STATE_HOME to a folder that can hold a socket.")
	case err != nil:
		l.Log.Printf("mcpform traffic cannot watch this run: %v", err)
		return func() {}, nil
	case !info.WatchOnly:
		tap.Holder = hub
	}
	tap.Observers = append(tap.Observers, hub)
	return hub.Close, nil
}

func (p *Proxy) intercept(rule *control.Rule) error {
	end, err := p.endpoint.workspace.openControl(&p.tap, p.launch, control.Proxy{Server: p.endpoint.Name, Rule: rule})
	p.closers = append(p.closers, end)
	return err
}
