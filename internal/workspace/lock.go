package workspace

import (
	"context"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/record"
)

// Locking says what to pin.
type Locking struct {
	Request
	// Names is empty for all servers, modules and providers.
	Names []string
	// Upgrade resolves afresh what is pinned already.
	Upgrade bool
	// Tools pins the servers' tools too, for which it starts them.
	Tools bool
	Starting
}

// Locked says what a lock did.
type Locked struct {
	Pins []Pinned `json:"pins"`
	// Files lists those that were written.
	Files []string `json:"files"`
	// Diagnostics has an error for each server that could not be pinned, and so is as it was.
	Diagnostics diag.List `json:"diagnostics"`
	// Tools says how the pins of tools that were there before have changed.
	Tools []*Verdict `json:"tools,omitempty"`
}

// Pinned is a pin that has changed. Before or After is "" if there is none.
type Pinned struct {
	// Kind is npm, pypi, image, provider, module, tools or snapshot.
	Kind string `json:"kind"`
	// Name is that of the server, the provider or the module, and Subject what of it is pinned.
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
}

// locker is one run of Lock. Its stages change the survey's pins, which are saved once all have succeeded.
type locker struct {
	*Workspace
	Locking
	ctx    context.Context
	survey *engine.Survey
	pins   *engine.Pins
	// desired is nil until the stage that loads it.
	desired *engine.Desired
	out     *Locked
	// programs holds the digest of each outside provider that is in use.
	programs map[string]string
	// known lists the names that there were to choose from.
	known []string
}

// Lock pins what is not pinned yet or no longer fits, and drops the pins that nothing needs. It changes no client's file.
func (w *Workspace) Lock(ctx context.Context, r Locking) (*Locked, error) {
	if err := w.requireConfig(); err != nil {
		return nil, err
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	l := &locker{Workspace: w, Locking: r, ctx: ctx, out: &Locked{Pins: []Pinned{}, Files: []string{}, Diagnostics: diag.List{}}}
	if l.survey, err = w.survey(r.Selection); err != nil {
		return nil, err
	}
	l.survey.Unplanned = true
	if l.pins, err = l.survey.Pins(); err != nil {
		return nil, err
	}
	for _, stage := range []func() error{
		l.pinModules,
		l.noteProviders,
		l.load,
		l.chooseModuleServers,
		l.checkNames,
		l.pinProviders,
		l.pinPackages,
		l.pinSnapshots,
		l.pinTools,
		l.dropLeftovers,
	} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	files, err := l.survey.SavePins()
	l.out.Files = append(l.out.Files, files...)
	return l.out, err
}

// chosen reports whether the user asked for a name, and notes that there is such a thing.
func (l *locker) chosen(name string) bool {
	l.known = append(l.known, name)
	return len(l.Names) == 0 || slices.Contains(l.Names, name)
}

// load evaluates the configuration with the pins as they are so far.
func (l *locker) load() error {
	providers, err := l.providers()
	if err == nil {
		l.desired, err = l.survey.Load(config.Inputs{Vars: l.Vars, VarFiles: l.VarFiles, Providers: providers})
	}
	return err
}

func (l *locker) checkNames() error {
	known := slices.Concat(l.known, l.desired.Names(), l.pins.Shared.Keys(record.Providers))
	return diag.Unknown(l.Names, known, "there is no server, module or provider %q here")
}

func (l *locker) dropLeftovers() error {
	for _, left := range l.pins.Leftovers(l.desired, l.survey.Scopes) {
		left.Pins.Set(left.Section, left.Key, nil)
		l.out.Pins = append(l.out.Pins, Pinned{Kind: string(left.Section), Name: left.Name, Before: "pinned"})
	}
	return nil
}
