package workspace

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
)

// Format 2 adds policies, which an earlier mcpform would pass over. A plan without any has format 1.
const savedVersion = 2

// savedPlan is an approval, not a script: it holds digests and the flags that chose the changes, and no values.
type savedPlan struct {
	FormatVersion int    `json:"format_version"`
	Dir           string `json:"dir"`
	Global        bool   `json:"global,omitempty"`
	Request
	// Vars holds the names that --var was given for.
	Vars     []string             `json:"vars,omitempty"`
	Approved []engine.Fingerprint `json:"approved"`
}

// SavePlan makes a plan, and saves it for ApplySaved.
func (w *Workspace) SavePlan(r Request, path string) (*engine.Plan, error) {
	// The machine's key may have to be made, which is done under the lock.
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := w.Plan(r)
	if err != nil {
		return p, err
	}
	saved := savedPlan{FormatVersion: min(1+len(r.Policies), savedVersion), Dir: w.engine.Dir, Global: w.engine.Global, Request: r, Approved: p.Fingerprints()}
	for _, pair := range r.Vars {
		name, _, _ := strings.Cut(pair, "=")
		saved.Vars = append(saved.Vars, name)
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return nil, err
	}
	if name, _ := disk.Within(w.engine.Dir, disk.Resolve(path)); name == record.LockName || slices.Contains(w.engine.Clients.ProjectFiles(), name) {
		return nil, diag.New(name+" is a file that mcpform manages", "Give --out another name.")
	}
	file, err := disk.Read(path)
	if err == nil && len(file.Data) > 0 && decodeSaved(path, file.Data, &savedPlan{}) != nil {
		return nil, diag.New(filepath.Base(path)+" exists, and is not a saved plan", "Give --out another name, or remove the file.")
	}
	if err == nil {
		err = p.SaveKey()
	}
	if err == nil {
		err = file.Replace(append(data, '\n'), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return p, nil
}

func decodeSaved(path string, data []byte, saved *savedPlan) error {
	if json.Unmarshal(data, saved) == nil && saved.Approved != nil || saved.FormatVersion > savedVersion {
		return record.CheckVersion(filepath.Base(path), saved.FormatVersion, savedVersion)
	}
	return diag.New(filepath.Base(path)+" is not a saved plan", "Make one with mcpform plan --out FILE.")
}

// ApplySaved plans again, and applies that if it is the plan that was saved. r adds variables and policies.
func (w *Workspace) ApplySaved(path string, r Request, approval Approval) (*Result, error) {
	file, err := disk.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	} else if !file.Exists() {
		return nil, diag.New("there is no saved plan "+path, "Make one with mcpform plan --out FILE. To take over one server, write --adopt=NAME, with the equals sign.")
	}
	var saved savedPlan
	if err := decodeSaved(path, file.Data, &saved); err != nil {
		return nil, err
	}
	if saved.Global {
		w = w.at(w.own)
	}
	if saved.Dir != w.engine.Dir {
		return nil, diag.New("this plan was saved for the configuration in "+w.engine.Display(saved.Dir), "Apply it there, or save a new one here.")
	}
	advice := "Nothing has been written. Save a new plan, and review that."
	if len(saved.Vars) > 0 {
		advice = fmt.Sprintf("A saved plan holds no values, so give --var for %s again, as you did to plan.\n%s", strings.Join(saved.Vars, ", "), advice)
	}
	saved.Request.Vars, saved.VarFiles = r.Vars, append(saved.VarFiles, r.VarFiles...)
	saved.Policies = append(saved.Policies, r.Policies...)
	approval.Ask, approval.ShowsUnseen = nil, false
	return w.carryOut(func() (*engine.Plan, error) {
		p, err := w.Plan(saved.Request)
		if err == nil && !slices.Equal(saved.Approved, p.Fingerprints()) {
			return nil, diag.New("the saved plan is stale: planning again gives other changes", advice)
		}
		return p, err
	}, approval)
}
