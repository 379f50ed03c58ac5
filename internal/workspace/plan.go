package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/host"
	"github.com/mcpform/mcpform/schema"
)

// Request is what the user chose for a plan.
type Request struct {
	engine.Selection
	// Vars holds NAME=VALUE pairs.
	Vars     []string `json:"-"`
	VarFiles []string `json:"var_files,omitempty"`
	// Policies holds the paths of policy files.
	Policies []string `json:"policies,omitempty"`

	// offered is config.Inputs.Offered.
	offered func(name string, declared bool)
	// listed, ungated and unplanned are the survey's.
	listed             func(name string) bool
	ungated, unplanned bool
}

func (w *Workspace) survey(selection engine.Selection) (*engine.Survey, error) {
	if err := checkScopes(selection.Scopes); err != nil {
		return nil, err
	}
	if err := diag.Unknown(selection.Clients, w.engine.Clients.Names(), "there is no client %q"); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.requireHome(), w.broken); err != nil && !selection.Committed {
		return nil, err
	}
	return w.engine.Survey(selection), w.checkSkipped(selection.Skip)
}

func checkScopes(scopes []schema.Scope) error {
	return diag.Unknown(scopes, schema.Scopes, "there is no scope %q")
}

func (w *Workspace) checkSkipped(names []string) error {
	if len(names) == 0 {
		return nil
	}
	providers, err := w.providers()
	if err != nil {
		return err
	}
	return diag.Unknown(names, providers.Names(), "there is no provider %q to skip")
}

func (w *Workspace) load(r Request, lenient bool) (*engine.Survey, *engine.Desired, error) {
	if _, err := w.configuredProviders(); err != nil { // They start while the survey is made.
		return nil, nil, err
	}
	survey, err := w.survey(r.Selection)
	if err != nil {
		return nil, nil, err
	}
	desired, err := w.loadInto(survey, r, lenient)
	return survey, desired, err
}

// loadInto is load for a survey that has begun.
func (w *Workspace) loadInto(survey *engine.Survey, r Request, lenient bool) (*engine.Desired, error) {
	providers, err := w.configuredProviders()
	if err != nil {
		return nil, err
	}
	survey.PolicyFiles, survey.Unplanned = r.Policies, r.unplanned
	return survey.Load(config.Inputs{Vars: r.Vars, VarFiles: r.VarFiles, Lenient: lenient, Providers: providers, Offered: r.offered})
}

// configuredProviders starts the providers, unless there is no configuration for them.
func (w *Workspace) configuredProviders() (*host.Host, error) {
	if err := w.requireConfig(); err != nil {
		return nil, err
	}
	return w.providers()
}

// loadAlone is load for a use that makes no plan.
func (w *Workspace) loadAlone(r Request) (*engine.Survey, *engine.Desired, error) {
	r.unplanned = true
	return w.load(r, false)
}

// loadPinned is loadAlone, with the pins.
func (w *Workspace) loadPinned(r Request) (survey *engine.Survey, desired *engine.Desired, pins *engine.Pins, err error) {
	if survey, desired, err = w.loadAlone(r); err == nil {
		pins, err = survey.Pins()
	}
	return survey, desired, pins, err
}

// Plan compares the configuration with the clients' files. It writes nothing.
func (w *Workspace) Plan(r Request) (*engine.Plan, error) {
	survey, desired, err := w.load(r, false)
	if err != nil {
		return nil, err
	}
	for _, name := range r.Adopt {
		if name != engine.AdoptAll && !slices.ContainsFunc(desired.Servers, func(s *config.Server) bool { return s.Name == name }) {
			return nil, diag.New(fmt.Sprintf("--adopt names server %q, which is not declared", name), diag.Suggest(name, desired.Names()))
		}
	}
	return survey.Plan(desired)
}

// Validate checks the configuration without looking at the clients' files. Variables need no values.
func (w *Workspace) Validate(r Request) (*engine.Desired, error) {
	survey, desired, err := w.orModule().load(r, true)
	if err == nil {
		err = slices.Concat(desired.Faults, survey.Violations(desired)).Err()
	}
	return desired, err
}

// Format puts the configuration's files in canonical layout, or with dryRun leaves them. It returns those that were not.
func (w *Workspace) Format(dryRun bool) ([]string, error) {
	w = w.orModule()
	if err := w.requireConfig(); err != nil {
		return nil, err
	}
	files, diags := config.Unformatted(w.engine.ConfigOptions())
	var names []string
	for file, text := range files {
		if names = append(names, file.Name); !dryRun {
			diags.Add(file.Save(text, 0o644))
		}
	}
	slices.Sort(names)
	return names, diags.Err()
}

// Providers describes the built-in providers and the installed ones. One that fails is left out, with an error.
func (w *Workspace) Providers() ([]*schema.Provider, error) {
	providers, err := w.providers()
	if err != nil {
		return nil, err
	}
	var described []*schema.Provider
	var diags diag.List
	for _, name := range providers.Names() {
		provider, err := providers.Describe(name)
		if diags.Add(err); err == nil {
			described = append(described, provider)
		}
	}
	if described == nil {
		_, err := providers.Describe("stdio")
		diags.Add(err)
	}
	return described, diags.Err()
}
