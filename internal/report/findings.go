package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

// findings lists those of one configuration.
func findings(c *workspace.Checked) (found []Finding) {
	callers := sync.OnceValue(c.Plan.Callers)
	add := func(rule Rule, at diag.Position, summary, detail string) {
		place, inRepository := c.Locate(at, c.Root)
		if !inRepository && at.Line > 0 {
			summary = at.String() + ": " + summary
			if c.Plan != nil { // A fetched module's line cannot be annotated, but its call can.
				place, _ = c.Locate(callers()[at.File], c.Root)
			}
		}
		found = append(found, Finding{rule, place.File, place.Line, place.Column, text(summary, detail)})
	}
	special := classify(c.Plan)
	for _, d := range c.Diagnostics() {
		rule, known := special[identity{d.Position, d.Summary}]
		if !known && d.Severity == diag.Warning {
			rule = Warning
		}
		add(rule, d.Position, d.Summary, d.Detail)
	}
	if c.Err != nil {
		return found
	}
	for _, w := range c.Plan.Waiting {
		add(Warning, diag.Position{}, fmt.Sprintf("server %q is not checked, since provider %s is skipped", w.Server, w.Provider), "")
	}
	// One block makes a change in each client's file, and is one finding.
	type cause struct {
		at             diag.Position
		server, reason string
		action         plan.Action
		cause          plan.Cause
	}
	groups, positions := map[cause][]*plan.Change{}, c.Plan.Positions()
	for _, change := range c.Plan.Changes {
		key := cause{positions[change], change.Server, change.Reason, change.Action, change.Cause}
		groups[key] = append(groups[key], change)
	}
	for key, changes := range groups {
		rule, advice := Unapplied, "Run mcpform apply, and commit what it writes."
		if key.cause == plan.Drift {
			rule, advice = Drift, "To keep this, make the change in the HCL. Then, or to undo it, run mcpform apply."
		}
		add(rule, key.at, summary(changes), strings.Join(append(details(changes[0]), advice), "\n"))
	}
	return found
}

type identity struct {
	at      diag.Position
	summary string
}

// classify picks out the diagnostics of a plan that fail the check without being errors of it.
func classify(p *engine.Plan) map[identity]Rule {
	special := map[identity]Rule{}
	if p == nil {
		return special
	}
	for _, d := range p.Leaks {
		special[identity{d.Position, d.Summary}] = Credential
	}
	for _, d := range p.Violations {
		special[identity{d.Position, d.Summary}] = Policy
	}
	for _, misfit := range p.Misfits {
		special[identity{misfit.At, misfit.Summary}] = Pin
	}
	return special
}

// summary words one change to several files.
func summary(changes []*plan.Change) string {
	var targets []string
	for _, c := range changes {
		targets = append(targets, c.Target)
	}
	c, files := changes[0], strings.Join(slices.Compact(targets), ", ")
	var summary string
	switch {
	case len(c.Clients) == 0:
		summary = fmt.Sprintf("apply would %s %q in %s", c.Action, c.Server, files)
	case c.Action == plan.Create:
		summary = fmt.Sprintf("server %q is missing from %s", c.Server, files)
	case c.Action == plan.Update:
		summary = fmt.Sprintf("server %q in %s differs from the HCL", c.Server, files)
	case c.Action == plan.Delete:
		summary = fmt.Sprintf("server %q has to go from %s", c.Server, files)
	default:
		summary = fmt.Sprintf("the record of server %q in %s is out of date", c.Server, files)
	}
	if c.Reason != "" {
		summary += " (" + c.Reason + ")"
	}
	return summary
}

// details says what a reviewer should know of a change: what it runs, or which fields differ.
func details(c *plan.Change) (lines []string) {
	const most = 10
	for _, risk := range c.Risks {
		lines = append(lines, "CAUTION: it "+risk)
	}
	if c.Action != plan.Update {
		if c.Summary != "" {
			lines = append(lines, strings.TrimSpace(c.Transport+" "+c.Summary))
		}
		return lines
	}
	for _, f := range c.Fields[:min(len(c.Fields), most)] {
		if before, after := plan.Show(f.Before), plan.Show(f.After); before == after {
			lines = append(lines, f.Path+": "+plan.Changed(after))
		} else {
			lines = append(lines, fmt.Sprintf("%s: %s in the file, %s in the HCL", f.Path, before, after))
		}
	}
	if len(c.Fields) > most {
		lines = append(lines, "and "+diag.Count(len(c.Fields)-most, "more field"))
	}
	return lines
}
