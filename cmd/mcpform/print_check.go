package main

import (
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/report"
	"github.com/mcpform/mcpform/internal/workspace"
)

// checked prints the check of one configuration, which had no error.
func (a *app) checked(c *workspace.Checked) {
	switch a.diagnostics(c.Plan.Diagnostics); {
	case a.json:
		a.out.json(c.Plan.Plan)
	case c.OK():
		a.out.waiting(c.Plan.Waiting)
		a.out.line("%s", green.of("In sync."))
	default:
		a.out.failures(c.Plan)
	}
}

// failures prints why a check fails.
func (p *printer) failures(pl *engine.Plan) {
	if !pl.Empty() {
		p.plan(pl.Plan, " Run mcpform apply to bring the files in line.")
	}
	if len(pl.Leaks) > 0 {
		p.line("%s %s in clear in project files.", red.of("Failed:"), count(len(pl.Leaks), "credential"))
	}
	if len(pl.Misfits) > 0 {
		flags := pl.Misfits[max(0, slices.IndexFunc(pl.Misfits, func(m engine.Misfit) bool { return m.Flags != "" }))].Flags
		p.line("%s %s no longer fitting the HCL. Run mcpform lock%s.", red.of("Failed:"), count(len(pl.Misfits), "pin"), flags)
	}
	if len(pl.Violations) > 0 {
		p.line("%s %s of the policy.", red.of("Failed:"), count(len(pl.Violations), "violation"))
	}
}

// checkedBelow prints the checks of several configurations, with paths from the user's folder.
func (a *app) checkedBelow(results []*workspace.Checked, err error) {
	type outcome struct {
		Folder string     `json:"folder"`
		OK     bool       `json:"ok"`
		Plan   *plan.Plan `json:"plan"`
	}
	whole := struct {
		Configurations []outcome `json:"configurations"`
		Diagnostics    diag.List `json:"diagnostics"`
	}{[]outcome{}, diag.List{}}
	var failed []string
	for _, c := range results {
		folder, _ := disk.Within(a.workspace.Start(), c.Dir)
		diags, shown := slices.Clone(c.Diagnostics()), plan.New()
		if c.Err == nil {
			shown = c.Plan.Plan
		} else {
			shown.Diagnostics = c.Diagnostics()
		}
		whole.Configurations = append(whole.Configurations, outcome{folder, c.OK(), shown})
		for i, d := range diags {
			if at, found := c.Locate(d.Position, a.workspace.Start()); found || d.Line == 0 {
				diags[i].Position = at
			}
		}
		if !c.OK() {
			failed = append(failed, folder)
		}
		if a.diagnostics(diags); a.json || c.Err != nil || c.OK() && len(shown.Waiting) == 0 {
			continue
		}
		if a.out.line("%s", bold.of("In "+folder+":")); c.OK() {
			a.out.waiting(shown.Waiting)
		}
		a.out.failures(c.Plan)
		a.out.line("")
	}
	whole.Diagnostics.Add(err)
	switch a.diagnostics(whole.Diagnostics); {
	case a.json:
		a.out.json(whole)
	case failed != nil:
		a.out.line("%s %d of %s: %s", red.of("Failed:"), len(failed), count(len(results), "configuration"), some(failed))
	case err == nil:
		a.out.line("%s %s.", green.of("In sync:"), count(len(results), "configuration"))
	}
}

// report prints checks for a CI system. Errors are in it, and nowhere else: a runner may read commands in any line of its log.
func (a *app) report(format string, results []*workspace.Checked, err error) {
	r := report.New(results, err)
	var lines []string
	switch format {
	case "github":
		lines = r.GitHub()
	case "markdown":
		lines = r.Markdown()
	default:
		a.out.standard(r.SARIF(version))
	}
	for _, line := range lines {
		a.out.line("%s", line)
	}
	// These two go to a file, and the log should not be silent about a failure.
	if format != "github" && verdict(results, err) != nil {
		a.note("%s", r.Tally())
	}
}
