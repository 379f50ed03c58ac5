package workspace

import (
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
)

// Inventory is the servers that clients read here.
type Inventory struct {
	FormatVersion int               `json:"format_version"`
	Servers       []*engine.Listing `json:"servers"`
	// Declared says where the configuration declares the servers, in an explanation.
	Declared []Declaration `json:"declared,omitempty"`
	// Pending holds what an apply would change.
	Pending     []*plan.Change `json:"pending"`
	Diagnostics diag.List      `json:"diagnostics"`
}

// Declaration is the block that a server comes from.
type Declaration struct {
	File        string `json:"file"`
	Line        int    `json:"line"`
	Scope       string `json:"scope"`
	Provider    string `json:"provider"`
	Description string `json:"description,omitempty"`
	Enabled     bool   `json:"enabled"`
	// Module is "" for a server of the configuration's own.
	Module string `json:"module,omitempty"`
}

// List returns every server in effect here, managed or not. It works without a configuration, or with a broken one.
func (w *Workspace) List(r Request) (*Inventory, error) {
	scopes := r.Scopes
	if err := checkScopes(scopes); err != nil {
		return nil, err
	}
	r.Scopes = nil // The other scopes say what is hidden.
	inventory, _, err := w.inventory(r)
	if err != nil {
		return nil, err
	}
	if inventory.inEffect(); len(scopes) > 0 {
		inventory.Servers = slices.DeleteFunc(inventory.Servers, func(l *engine.Listing) bool { return !slices.Contains(scopes, l.Scope) })
		inventory.Pending = slices.DeleteFunc(inventory.Pending, func(c *plan.Change) bool { return !slices.Contains(scopes, c.Scope) })
	}
	return inventory, nil
}

// Explain returns every entry with a name, the hidden ones too, and where it is declared.
func (w *Workspace) Explain(r Request, name string) (*Inventory, error) {
	inventory, servers, err := w.inventory(r)
	if err != nil {
		return nil, err
	}
	var names []string
	inventory.Servers = slices.DeleteFunc(inventory.Servers, func(l *engine.Listing) bool { names = append(names, l.Name); return l.Name != name })
	inventory.Pending = slices.DeleteFunc(inventory.Pending, func(c *plan.Change) bool { return c.Server != name })
	for _, s := range servers {
		if names = append(names, s.Name); s.Name == name {
			at := s.At("")
			module, _ := s.Module()
			inventory.Declared = append(inventory.Declared, Declaration{at.File, at.Line, string(s.Scope), s.Provider, w.engine.Masker.Message(s.Description), s.Enabled(), module})
		}
	}
	if len(inventory.Servers)+len(inventory.Declared) == 0 {
		return nil, diag.New(fmt.Sprintf("there is no server %q here", name), diag.Suggest(name, names))
	}
	return inventory, nil
}

func (w *Workspace) inventory(r Request) (*Inventory, []*config.Server, error) {
	inventory := &Inventory{FormatVersion: plan.FormatVersion, Pending: []*plan.Change{}}
	var servers []*config.Server
	survey, desired, unplanned := w.load(r, false)
	if survey == nil {
		var err error
		desired = &engine.Desired{Settings: config.DefaultSettings()}
		if survey, err = w.survey(r.Selection); err != nil {
			return nil, nil, err
		}
	} else if servers = desired.All(); unplanned == nil {
		var p *engine.Plan
		p, unplanned = survey.Plan(desired)
		inventory.Pending = p.Changes
	}
	if err := inventory.fill(survey, desired); err != nil {
		return nil, nil, err
	}
	if unplanned != nil && w.found {
		inventory.Diagnostics.Warn(diag.Position{}, "the configuration cannot be planned, so it is not known whether these servers are up to date", "mcpform plan says why.")
	}
	return inventory, servers, nil
}

// entriesAlone lists what the clients' files hold. It evaluates no HCL, so it is quick, and works whatever state that is in.
func (w *Workspace) entriesAlone(r Request) (*engine.Survey, *Inventory, error) {
	survey, err := w.survey(r.Selection)
	if err != nil {
		return nil, nil, err
	}
	survey.Listed, survey.Ungated = r.listed, r.ungated
	inventory, err := w.entriesOf(survey)
	return survey, inventory, err
}

func (w *Workspace) entriesOf(survey *engine.Survey) (*Inventory, error) {
	survey.ReadAhead(survey.InUse())
	desired := &engine.Desired{Settings: config.DefaultSettings()}
	if w.found {
		c, _ := config.Parse(w.engine.ConfigOptions())
		desired.Settings = c.Settings
	}
	inventory := &Inventory{}
	return inventory, inventory.fill(survey, desired)
}

// inEffect takes the hidden entries out, and returns the others.
func (inventory *Inventory) inEffect() []*engine.Listing {
	inventory.Servers = slices.DeleteFunc(inventory.Servers, func(l *engine.Listing) bool { return l.State == engine.Hidden })
	return inventory.Servers
}

func (inventory *Inventory) fill(survey *engine.Survey, desired *engine.Desired) error {
	clients := survey.Clients
	if clients == nil {
		clients = slices.Concat(desired.Clients, survey.InUse())
	}
	inventory.Servers, inventory.Diagnostics = survey.Inventory(clients, desired)
	return inventory.Diagnostics.Err()
}

// Clients describes every known client.
func (w *Workspace) Clients() ([]*engine.Presence, error) {
	survey, err := w.survey(engine.Selection{})
	if err != nil {
		return nil, err
	}
	clients := survey.Presences()
	if w.found {
		c, _ := config.Parse(w.engine.ConfigOptions())
		for _, p := range clients {
			p.Listed = slices.Contains(c.Clients, p.Name)
		}
	}
	return clients, nil
}
