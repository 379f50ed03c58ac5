// Package host starts providers in child processes, and calls them.
package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/host/child"
	"github.com/mcpform/mcpform/schema"
)

const programPrefix = "mcpform-provider-"

// Options says where providers are found.
type Options struct {
	// Builtin is the command line that serves the built-in providers.
	Builtin []string
	// Plugins is the user's plugin folder, and Path the folders of PATH.
	Plugins string
	Path    []string
	// Repository is a folder whose programs are never run, even if PATH names it.
	Repository string
	// Timeout limits the start of a provider, and each call.
	Timeout time.Duration
}

// Host holds the providers of one run.
type Host struct {
	options Options
	builtin *process

	mu      sync.Mutex
	outside map[string]*process
}

// Start starts the built-in providers, and returns without waiting for them.
func Start(options Options) *Host {
	return &Host{options: options, builtin: start("the built-in providers", options.Builtin, child.Take(), options.Timeout), outside: map[string]*process{}}
}

// Close ends every provider.
func (h *Host) Close() {
	h.builtin.stop()
	for _, p := range h.outside {
		p.stop()
	}
}

// Failed reports whether a provider has crashed, hung or not started.
func (h *Host) Failed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.outside {
		if p.broken() {
			return true
		}
	}
	return h.builtin.broken()
}

// Describe returns a provider's schema, and starts its program if need be.
func (h *Host) Describe(name string) (*schema.Provider, error) {
	p, err := h.process(name)
	if err != nil {
		return nil, err
	}
	return p.providers[name], nil
}

func (h *Host) process(name string) (*process, error) {
	if err := h.builtin.ready(); err != nil || h.builtin.providers[name] != nil {
		return h.builtin, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.outside[name]
	if p == nil {
		program := h.programs()[name]
		if program == "" {
			return nil, diag.New(fmt.Sprintf("there is no provider %q", name), fmt.Sprintf("%s\nAny other provider is a program named %sNAME, in %s or on PATH.",
				diag.Suggest(name, h.Names()), programPrefix, h.options.Plugins))
		}
		p = start(fmt.Sprintf("provider %q (%s)", name, program), []string{program}, nil, h.options.Timeout)
		h.outside[name] = p
	}
	if err := p.ready(); err != nil {
		return nil, err
	}
	if p.providers[name] == nil {
		return nil, fmt.Errorf("%s does not describe a provider of that name", p.title)
	}
	return p, nil
}

// Program returns the program of a provider that is installed and not built in, or "".
func (h *Host) Program(name string) string {
	if h.builtin.ready() != nil || h.builtin.providers[name] != nil {
		return ""
	}
	return h.programs()[name]
}

// Names lists the built-in providers, and then the installed ones.
func (h *Host) Names() []string {
	var builtin, outside []string
	if h.builtin.ready() == nil {
		for name := range h.builtin.providers {
			builtin = append(builtin, name)
		}
	}
	for name := range h.programs() {
		if !slices.Contains(builtin, name) {
			outside = append(outside, name)
		}
	}
	slices.Sort(builtin)
	slices.Sort(outside)
	return append(builtin, outside...)
}

// programs returns the installed providers' programs by name.
func (h *Host) programs() map[string]string {
	programs := map[string]string{}
	for i, dir := range append([]string{h.options.Plugins}, h.options.Path...) {
		if _, inside := disk.Within(h.options.Repository, disk.Resolve(dir)); !filepath.IsAbs(dir) || inside && i > 0 && h.options.Repository != "" {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, ok := strings.CutPrefix(strings.TrimSuffix(entry.Name(), ".exe"), programPrefix)
			if !ok || programs[name] != "" {
				continue
			}
			if program, err := exec.LookPath(filepath.Join(dir, entry.Name())); err == nil {
				programs[name] = program
			}
		}
	}
	return programs
}

// Render renders servers with one call to each process, and returns the results in the same order.
func (h *Host) Render(servers []*schema.Server) ([]*schema.Result, error) {
	batches := map[*process][]int{}
	for i, server := range servers {
		p, err := h.process(server.Provider)
		if err != nil {
			return nil, err
		}
		batches[p] = append(batches[p], i)
	}
	results := make([]*schema.Result, len(servers))
	for p, indexes := range batches {
		batch := make([]*schema.Server, len(indexes))
		for j, i := range indexes {
			batch[j] = servers[i]
		}
		rendered, err := p.render(batch)
		if err != nil {
			return nil, err
		}
		for j, i := range indexes {
			results[i] = rendered[j]
		}
	}
	return results, nil
}
