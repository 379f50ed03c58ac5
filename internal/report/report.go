// Package report turns the outcome of check into one list of findings, and writes that for CI systems.
// What it is given is masked already. Its part is to keep that text from being read as anything else.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
)

// Rule is a kind of finding.
type Rule int

// The rules.
const (
	Error Rule = iota
	Credential
	Policy
	Pin
	Drift
	Unapplied
	Warning
)

// rules describes them. The ids are part of the SARIF that code scanning keeps.
var rules = [...]struct{ id, title, help string }{
	Error:      {"error", "Error", "mcpform could not finish the check. The message says why."},
	Credential: {"credential", "Credential in clear", "A project file holds what looks like a credential. Replace it with a reference, and revoke it."},
	Policy:     {"policy", "Policy violation", "A server does what the policy forbids. Change the server, or ask those who keep the policy."},
	Pin:        {"pin", "Pin does not fit", "mcpform.lock pins something other than what the HCL declares. Run mcpform lock."},
	Drift:      {"drift", "Edited by hand", "A client's file has changed since the last apply. Make the change in the HCL, or run mcpform apply to undo it."},
	Unapplied:  {"unapplied", "Change not applied", "The HCL has changed since the last apply. Run mcpform apply, and commit what it writes."},
	Warning:    {"warning", "Warning", "This does not fail the check."},
}

func (r Rule) level() string {
	if r == Warning {
		return "warning"
	}
	return "error"
}

// Finding is one thing that a check found.
type Finding struct {
	Rule Rule
	// File is the path from the repository's root, with forward slashes, or "" for an error of the run as a whole.
	File string
	// Line and Column are 0 if the finding is about the whole file.
	Line, Column int
	// Text is a summary, and then lines of detail.
	Text string
}

func (f Finding) place() string { return diag.Position{File: f.File, Line: f.Line}.String() }

// Report is all that one run found.
type Report struct {
	// Findings has what fails the check first, then the warnings, each by file and line.
	Findings []Finding
	// Checked and Failed count configurations.
	Checked, Failed int
}

// New gathers the findings of some configurations, and those of an error of the run as a whole.
func New(results []*workspace.Checked, err error) *Report {
	r := &Report{Checked: len(results)}
	var diags diag.List
	diags.Add(err)
	for _, d := range diags {
		if d.Line > 0 {
			d.Summary = d.String() + ": " + d.Summary
		}
		r.Findings = append(r.Findings, Finding{Rule: Error, Text: text(d.Summary, d.Detail)})
	}
	for _, c := range results {
		if r.Findings = append(r.Findings, findings(c)...); !c.OK() {
			r.Failed++
		}
	}
	slices.SortFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule.level(), b.Rule.level()), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column,
			int(a.Rule-b.Rule), cmp.Compare(a.Text, b.Text))
	})
	r.Findings = slices.Compact(r.Findings) // Configurations share modules, and a policy.
	return r
}

// Tally says in one line how the check went. It holds none of the user's text.
func (r *Report) Tally() string {
	problems := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Rule == Warning })
	if problems < 0 {
		problems = len(r.Findings)
	}
	tally := "In sync"
	switch {
	case problems > 0 && r.Checked > 1 && r.Failed > 0:
		tally = fmt.Sprintf("Failed: %s in %d of %d configurations", diag.Count(problems, "problem"), r.Failed, r.Checked)
	case problems > 0:
		tally = "Failed: " + diag.Count(problems, "problem")
	case r.Checked > 1:
		tally += ": " + diag.Count(r.Checked, "configuration")
	}
	if warnings := len(r.Findings) - problems; warnings > 0 {
		tally += ", with " + diag.Count(warnings, "warning")
	}
	return tally + "."
}

// text joins lines, and cuts each to a length that the services show.
func text(lines ...string) string {
	const most = 500
	lines = strings.Split(strings.TrimSpace(strings.Join(lines, "\n")), "\n")
	for i, line := range lines {
		if len(line) > most {
			lines[i] = strings.ToValidUTF8(line[:most], "") + "…"
		}
	}
	return strings.Join(lines, "\n")
}
