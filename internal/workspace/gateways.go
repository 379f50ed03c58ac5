package workspace

import (
	"slices"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/gateway"
	"github.com/mcpform/mcpform/schema"
)

// Gateway is a gateway that is declared, or applied, or both. Everything in it may be shown.
type Gateway struct {
	Name  string
	Scope schema.Scope
	// Global says that it is the global configuration's, and Applied that Operate can start it.
	Global, Applied bool
	// Servers and the service's port are as they were applied, or else as they are declared.
	Servers []string
	gateway.Service
}

// Gateways lists those of this configuration and of the global one. It runs no docker. A configuration that
// has mistakes gives diagnostics, since what it has applied can still be stopped.
func (w *Workspace) Gateways() (all []Gateway, diags diag.List, err error) {
	add := func(of *Workspace, name string, scope schema.Scope, p *schema.Profile, applied bool) {
		if p == nil || slices.ContainsFunc(all, func(g Gateway) bool { return g.Name == name && g.Scope == scope }) {
			return
		}
		g := Gateway{name, scope, of.engine.Global, applied, []string{}, gateway.Service{Profile: p.Id}}
		if applied {
			g.Service = w.gateway.Service(p.Id)
		}
		if g.TokenFile = w.engine.Display(g.TokenFile); !g.Running {
			g.Port = p.Port
		}
		for _, server := range p.Servers {
			g.Servers = append(g.Servers, server.Name)
		}
		all = append(all, g)
	}
	services, err := w.services(nil)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range services {
		add(s.of, s.Spec.Name, s.Spec.Scope, s.Spec.Launch.Profile, true)
	}
	for _, c := range w.configurations() {
		if !c.found {
			continue
		}
		_, desired, err := c.load(Request{}, true)
		if diags.Add(err); err == nil {
			for _, server := range desired.Servers {
				add(c, server.Name, server.Scope, server.Launch.GetProfile(), false)
			}
		}
	}
	return all, diags, nil
}
