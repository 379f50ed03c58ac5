package workspace

import (
	"context"
	"slices"

	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
)

// Proxying says what a proxy does besides passing frames on.
type Proxying struct {
	Target
	// Record has the traffic recorded.
	Record bool
	// Intercept says what is held from the start. It is nil for passthrough.
	Intercept *control.Rule
}

// Proxy is a server behind a tap, for one client or many.
type Proxy struct {
	endpoint *Endpoint
	launch   *launch.Launch
	dial     mcp.Dial
	tap      traffic.Tap
	// closers end what the proxy has opened, the last first.
	closers []func()
}

// OpenProxy resolves the server's variables and secrets. It starts no server yet.
func (w *Workspace) OpenProxy(ctx context.Context, r Proxying) (p *Proxy, err error) {
	p = &Proxy{}
	if p.endpoint, err = w.Target(r.Target); err != nil {
		return nil, err
	}
	w.Close() // The providers have no more to do.
	p.launch, p.dial, err = p.endpoint.open(ctx)
	if p.closers = append(p.closers, func() { _ = p.launch.Log.Close() }); err != nil {
		p.Close()
		return nil, p.Masked(err)
	}
	if secrets := p.launch.Secrets; secrets.Repository == "" && !w.engine.Global && len(p.launch.Spec.Secrets()) == 0 {
		secrets.Repository = w.repository() // A server of no project can still be sent the secrets of this one.
	}
	if err := p.intercept(r.Intercept); err != nil {
		p.Close()
		return nil, err
	}
	if r.Record {
		p.record(r.Name != "")
	}
	return p, nil
}

// Dial starts the server, or connects to it, for a client that came by some transport.
func (p *Proxy) Dial(by traffic.Transport) (mcp.Transport, error) {
	server, err := p.dial()
	if err != nil {
		return nil, p.Masked(err)
	}
	return p.tap.Wrap(server, by), nil
}

// Serve relays between one client on stdio and the server, until one of them, or ctx, ends.
func (p *Proxy) Serve(ctx context.Context, client mcp.Transport) error {
	server, err := p.Dial(traffic.Stdio)
	if err != nil {
		return err
	}
	return p.Masked(mcp.RelayUntil(ctx, client, server))
}

// Masked returns an error with the server's secrets hidden.
func (p *Proxy) Masked(err error) error { return masked(p.launch.Log, err).Err() }

// Close ends what the proxy has opened.
func (p *Proxy) Close() {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
}
