package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/internal/logfile"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/internal/login"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// Secret is what may be shown of a secret.
type Secret struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	// Source is "repository", "global", "missing", "login", or the scheme of a reference that is not to the store.
	Source string `json:"source"`
	// Link is the reference that a stored name stands for, if it has no value of its own.
	Link    string    `json:"link,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
	// Servers lists those that use it here, and Clients those that start them.
	Servers []string `json:"servers"`
	Clients []string `json:"clients"`
	// Services lists those of the servers that have its old value until they are restarted.
	Services []string `json:"services,omitempty"`
	// NeedsGlobal says that it is missing for a server that sees only global secrets.
	NeedsGlobal bool `json:"needs_global,omitempty"`
}

// use is a secret as servers ask for it. Those of the global configuration see no repository's secrets.
type use struct {
	name       string
	globalOnly bool
}

type users struct{ servers, clients []string }

type uses map[use]users

// take returns the servers that get an item, and leaves them out from then on.
func (u uses) take(item secret.Item) *Secret {
	s := &Secret{Name: item.Name, Type: item.Type, Source: "repository", Link: item.Link, Created: item.Created, Updated: item.Updated, Servers: []string{}, Clients: []string{}}
	keys := []use{{item.Name, false}}
	if item.Repository == "" {
		s.Source, keys = "global", append(keys, use{item.Name, true})
	}
	var servers, clients []string
	for _, key := range keys {
		servers, clients = append(servers, u[key].servers...), append(clients, u[key].clients...)
		delete(u, key)
	}
	s.Servers, s.Clients = append(s.Servers, sortedSet(servers)...), append(s.Clients, sortedSet(clients)...)
	return s
}

// repository is what this workspace's secrets belong to: "" for the global ones.
func (w *Workspace) repository() string {
	if w.engine.Global {
		return ""
	}
	return secret.Repository(w.engine.Checkout.Origin(), w.engine.Checkout.Main)
}

// uses returns the secrets that are declared here or are in the clients' files, as far as those can be read.
func (w *Workspace) uses() uses {
	found := uses{}
	note := func(server string, launch *schema.Launch, clients []string, globalOnly bool) {
		for _, name := range secretsOf(launch) {
			key := use{name, globalOnly}
			found[key] = users{append(found[key].servers, server), append(found[key].clients, clients...)}
		}
	}
	survey, err := w.survey(engine.Selection{})
	if err != nil {
		return found
	}
	survey.ReadAhead(survey.InUse())
	if desired, _ := w.loadInto(survey, Request{}, true); desired != nil {
		for _, server := range desired.Servers {
			note(server.Name, cmp.Or(server.Launch.Contained(), server.Launch), nil, w.engine.Global)
			for _, block := range server.Passthrough {
				note(server.Name, &schema.Launch{Args: config.TextsIn(block)}, nil, w.engine.Global)
			}
		}
	}
	inventory, err := w.entriesOf(survey)
	if err != nil {
		return found
	}
	for _, e := range w.unlinked(inventory.inEffect()) {
		if e.spec != nil {
			note(e.Name, e.spec.Launch, e.Clients, e.spec.Scope != schema.Project && e.spec.Config == "")
		}
	}
	return found
}

// secretsOf lists the secrets that a launch gets, or that apply copies for its profile.
func secretsOf(launch *schema.Launch) []string {
	copied := &schema.Launch{Env: launch.GetProfile().GetSecrets()}
	return append(launch.Names(schema.Kind_SECRET), copied.Names(schema.Kind_SECRET)...)
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Secrets lists this repository's secrets, the global ones, and those that servers use and the store lacks.
func (w *Workspace) Secrets() ([]*Secret, error) {
	store := w.store()
	items, err := store.List()
	if err = cmp.Or(w.requireHome(), err); err != nil {
		return nil, err
	}
	// The repository's come first, and hide the global ones from its servers.
	slices.SortStableFunc(items, func(a, b secret.Item) int { return cmp.Compare(b.Repository, a.Repository) })
	uses, list, repository := w.uses(), []*Secret{}, w.repository()
	for _, item := range items {
		if item.Repository == "" || secret.Same(item.Repository, repository) {
			list = append(list, uses.take(item))
		}
	}
	for key := range uses {
		_, needsGlobal := uses[use{key.name, true}]
		s := uses.take(secret.Item{Name: key.name})
		if s.Source, _ = launcher.Source(key.name); s.Source == "store" {
			s.Source, s.NeedsGlobal = "missing", needsGlobal
		}
		list = append(list, s)
	}
	slices.SortStableFunc(list, func(a, b *Secret) int { return cmp.Compare(a.Name, b.Name) })
	logins, err := login.Open(w.engine.State, store).List()
	for _, l := range logins {
		list = append(list, &Secret{Name: l.Shown, Type: "token", Source: "login", Updated: l.Updated, Servers: append([]string{}, l.Servers...), Clients: []string{}})
	}
	return list, err
}

// CheckSecretName refuses a name that the store cannot hold, before the user is asked for a value.
func (w *Workspace) CheckSecretName(name string) error {
	if !secret.ValidName(name) {
		return diag.New("that cannot be the name of a secret", "A name has letters, digits and _ . - /. The value is never an argument: mcpform asks for it, or reads standard input.")
	}
	return w.requireHome()
}

// GlobalUsers returns the servers that get the global secret of a name whatever this repository stores under it.
// It returns none, and false, unless the repository falls back on that secret now.
func (w *Workspace) GlobalUsers(name string) (servers []string, fallsBack bool) {
	if w.engine.Global {
		return nil, false
	} else if _, item, err := w.store().Get(w.repository(), name); err != nil || item.Repository != "" {
		return nil, false
	}
	return sortedSet(w.uses()[use{name, true}].servers), true
}

// SetSecret stores a secret: for this repository, or in the global workspace for every one.
// With a link in place of a value, the name stands for that reference, which is resolved whenever a server starts, and not now.
func (w *Workspace) SetSecret(name, kind, value, link string) (*Secret, error) {
	if err := w.CheckSecretName(name); err != nil {
		return nil, err
	}
	if types := []string{"api_key", "token", "password", "certificate"}; kind != "" && !slices.Contains(types, kind) {
		return nil, diag.New(fmt.Sprintf("there is no type %q", kind), diag.Suggest(kind, types))
	}
	store := w.store()
	if _, err := store.Set(secret.Item{Name: name, Repository: w.repository(), Type: kind, Link: link}, value); err != nil {
		return nil, err
	}
	_, item, err := store.Get(w.repository(), name)
	here := w
	if w.engine.Global {
		here = w.at(find(w.engine.Start))
	}
	s := here.uses().take(item)
	services, _ := here.services(nil) // The secret is stored all the same.
	for _, service := range services {
		if slices.Contains(secretsOf(service.Spec.Launch), name) {
			s.Services = append(s.Services, service.Spec.Name)
		}
	}
	return s, err
}

// GetSecret returns the value that secret(name) has here.
func (w *Workspace) GetSecret(name string) (string, error) {
	if err := w.CheckSecretName(name); err != nil {
		return "", err
	}
	return w.ownResolver().Resolve(context.Background(), name)
}

// RemoveSecret removes one of this repository's secrets, or in the global workspace a global one.
func (w *Workspace) RemoveSecret(name string) (*Secret, error) {
	if err := w.CheckSecretName(name); err != nil {
		return nil, err
	}
	if err := w.store().Remove(w.repository(), name); err != nil {
		return nil, err
	}
	return w.uses().take(secret.Item{Name: name, Repository: w.repository()}), nil
}

// StoreHider returns a log with no file, which masks the values that the secret store has now.
func (w *Workspace) StoreHider() *logfile.Log {
	log := logfile.Discard()
	for _, held := range w.heldSecrets() { // What cannot be read has reached no server either.
		log.Hide(held.Value)
	}
	return log
}

// heldSecrets returns nil for a store that cannot be read.
func (w *Workspace) heldSecrets() map[string]secret.Held {
	values, _ := w.store().Values(w.repository())
	return values
}
