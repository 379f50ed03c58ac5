package workspace

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
	"github.com/mcpform/mcpform/schema"
)

func (m *machine) recordings() traffic.Store {
	return traffic.Store{Dir: filepath.Join(m.base.State, "recordings")}
}

// Recordings lists this user's recordings, the newest first. One that cannot be read gives a warning.
func (w *Workspace) Recordings() ([]*traffic.Recording, diag.List) { return w.recordings().List() }

// Recording opens a recording by its id, or as "last".
func (w *Workspace) Recording(id string) (*traffic.Recording, error) {
	r, err := w.recordings().Open(id)
	return r, withListAdvice(err)
}

// withListAdvice adds advice, and keeps the error what it is.
func withListAdvice(err error) error {
	if errors.Is(err, traffic.ErrNotFound) {
		return fmt.Errorf("%w%.0w", diag.New(err.Error(), "mcpform traffic list shows the recordings. mcpform proxy makes them, and so does record = true on a server."), err)
	}
	return err
}

// RemoveRecording removes a recording that is not being written, and returns its id.
func (w *Workspace) RemoveRecording(id string) (string, error) {
	id, err := w.recordings().Remove(id)
	return id, withListAdvice(err)
}

// ImportRecording stores an export, whole or not at all. name is its file's, for errors.
func (w *Workspace) ImportRecording(name string, export io.Reader) (*traffic.Recording, error) {
	return w.recordings().Import(name, export)
}

// startRecording begins the recording of a launch that has been resolved.
func (w *Workspace) startRecording(l *launch.Launch, named bool) *traffic.Recorder {
	server := traffic.Server{Dir: w.engine.Start, Command: l.Argv, URL: l.URL, Transport: map[schema.Transport]traffic.Transport{
		schema.Transport_STDIO: traffic.Stdio, schema.Transport_HTTP: traffic.Streamable, schema.Transport_SSE: traffic.SSE,
	}[l.Launch.Transport]}
	if named {
		server.Name, server.Scope, server.Dir = l.Name, string(l.Scope), w.engine.Dir
	}
	return w.recordings().Record(server, l.KnownInTraffic(), l.Log.Printf)
}

func (p *Proxy) record(named bool) {
	recorder := p.endpoint.workspace.startRecording(p.launch, named)
	p.tap.Observers, p.closers = append(p.tap.Observers, recorder), append(p.closers, recorder.Close)
}

// recordLaunch has a launcher record what it serves, until end is called.
func (w *Workspace) recordLaunch(l *launch.Launch) (end func()) {
	var recorder *traffic.Recorder
	var endControl func()
	l.Tap = func(server mcp.Transport) mcp.Transport {
		recorder = w.startRecording(l, true)
		tap := &traffic.Tap{Observers: []traffic.Observer{recorder}}
		endControl, _ = w.openControl(tap, l, control.Proxy{Server: l.Name, WatchOnly: true}) // Without a rule it cannot fail.
		return tap.Wrap(server, traffic.Stdio)
	}
	return func() {
		if recorder != nil {
			endControl()
			recorder.Close()
		}
	}
}
