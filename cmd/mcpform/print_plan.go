package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

var marks = map[plan.Action]tinted{
	plan.Create: green.of("+"), plan.Update: yellow.of("~"), plan.Delete: red.of("-"), plan.Adopt: cyan.of("="), plan.Forget: cyan.of("."),
	plan.Pull: green.of("+"), plan.Replace: yellow.of("~"), plan.Start: yellow.of("~"), plan.Stop: yellow.of("~"),
}

// plan prints a plan by file and field. closing ends its last line.
func (p *printer) plan(pl *plan.Plan, closing string) {
	for _, file := range pl.Resolved {
		p.line("%s: git's conflict markers are resolved", bold.of(file))
	}
	for _, file := range pl.Replaced {
		p.line("%s: put back whole, so everything else that has changed in it since goes back too", bold.of(file))
	}
	p.changes(pl.Changes)
	if slices.ContainsFunc(pl.Changes, func(c *plan.Change) bool { return c.Launcher != "" && c.Scope == schema.Project }) {
		p.line("Teammates will need mcpform on their PATH, since project entries start it.")
	}
	p.leaving(pl)
	p.unmanaged(pl.Unmanaged)
	p.waiting(pl.Waiting)
	if pl.Empty() {
		p.line("%s", green.of("No changes."))
		return
	}
	p.line("%s %s.%s", bold.of("Plan:"), tally(pl.Changes, "to add", "to change", "to remove", "to adopt", "to forget"), closing)
}

func (p *printer) changes(changes []*plan.Change) {
	for len(changes) > 0 {
		first := changes[0]
		end := slices.IndexFunc(changes, func(c *plan.Change) bool { return c.Target != first.Target || c.Scope != first.Scope })
		if end < 0 {
			end = len(changes)
		}
		names := 0
		for _, c := range changes[:end] {
			names = max(names, min(32, width(c.Server)))
		}
		p.line("%s (%s scope)", bold.of(first.Target), first.Scope)
		for _, c := range changes[:end] {
			mark := marks[c.Action]
			if c.Cause == plan.Drift && c.Action != plan.Delete {
				mark = purple.of("!")
			}
			p.change(c, names, mark)
		}
		p.line("")
		changes = changes[end:]
	}
}

func (p *printer) change(c *plan.Change, names int, mark tinted) {
	kind := c.Transport
	if len(c.Clients) == 0 { // A live object has more actions than there are marks.
		kind = strings.TrimSpace(string(c.Action) + " " + kind)
	}
	p.print("  %s %s%s  %-5s", mark, bold.of(c.Server), strings.Repeat(" ", max(0, names-width(c.Server))), kind)
	// What an ejected entry was is the launcher's format, so it is shown as a new one is.
	fresh := c.Action == plan.Create || c.Action == plan.Update && c.Lost != nil
	if (fresh || c.Action != plan.Update) && c.Summary != "" {
		p.print("  %s", c.Summary)
	}
	if c.Reason != "" {
		p.print("  %s", mark.tint.of("("+c.Reason+")"))
	}
	p.line("")
	if c.Launcher != "" {
		p.line("      %s", faint.of("through the launcher, because "+c.Launcher))
	}
	if c.Lost != nil {
		p.line("      %s %s", yellow.of("loses:"), strings.Join(c.Lost, "; "))
	}
	for _, risk := range c.Risks {
		p.line("      %s", alarm.of("CAUTION: it "+risk))
	}
	for _, f := range c.Fields {
		before, after := plan.Show(f.Before), plan.Show(f.After)
		switch {
		case c.Action == plan.Delete, fresh && (f.InSummary || f.After == nil):
		case fresh:
			p.line("      %s: %s", f.Path, after)
		case f.Before == nil:
			p.line("      %s: %s -> %s", f.Path, faint.of("(none)"), green.of(after))
		case f.After == nil:
			p.line("      %s: %s -> %s", f.Path, red.of(before), faint.of("(none)"))
		case before == after:
			p.line("      %s: %s", f.Path, yellow.of(plan.Changed(after)))
		default:
			p.line("      %s: %s -> %s", f.Path, red.of(before), green.of(after))
		}
	}
}

// unmanaged lists the entries that no configuration manages.
func (p *printer) unmanaged(entries []plan.Foreign) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e plan.Foreign) bool { return e.Owner != "" })
	for len(entries) > 0 {
		first := entries[0]
		var names []string
		for ; len(entries) > 0 && entries[0].Target == first.Target && entries[0].Scope == first.Scope; entries = entries[1:] {
			names = append(names, entries[0].Server)
		}
		p.line("%s", faint.of(fmt.Sprintf("%s (%s scope): %s left alone: %s", first.Target, first.Scope, count(len(names), "unmanaged server"), some(names))))
	}
}

func (p *printer) waiting(servers []plan.Waiting) {
	for _, w := range servers {
		p.line("%s %s (%s scope), since provider %s is skipped", yellow.of("Waiting:"), bold.of(w.Server), w.Scope, w.Provider)
	}
}

func (p *printer) left(problems []string) {
	for _, problem := range problems {
		p.line("%s %s. The next apply tries again.", yellow.of("Left over:"), problem)
	}
}

// tally counts changes by action. The last two are left out when there are none.
func tally(changes []*plan.Change, words ...string) string {
	counts := map[plan.Action]int{}
	for _, c := range changes {
		counts[c.Action]++
	}
	counts[plan.Create] += counts[plan.Pull]
	counts[plan.Update] += counts[plan.Replace] + counts[plan.Start] + counts[plan.Stop]
	var parts []string
	for i, action := range []plan.Action{plan.Create, plan.Update, plan.Delete, plan.Adopt, plan.Forget} {
		if i < 3 || counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[action], words[i]))
		}
	}
	return strings.Join(parts, ", ")
}

func (p *printer) diff(pl *plan.Plan) {
	for _, line := range pl.Diff() {
		color := map[byte]tint{'+': green, '-': red, '@': cyan}[line[0]]
		if strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ") {
			color = bold
		}
		p.line("%s", color.of(line))
	}
}

// result prints how an apply, a destroy or a restore ended.
func (a *app) result(verb string, r *workspace.Result, err error) error {
	p := a.out
	switch {
	case err != nil:
		return err
	case a.json:
		p.json(r)
		return nil
	case !r.Empty():
		p.line("\n%s %s.", green.of(verb+":"), tally(r.Changes, "added", "changed", "removed", "adopted", "forgotten"))
	}
	if r.HCLDiffers {
		p.line("%s To keep it, take back the change in the HCL and its pins too.", yellow.of("The next apply would undo this."))
	}
	if p.left(r.Left); r.Backup != "" {
		p.line("Backup %s; to go back, run mcpform restore %s", bold.of(r.Backup), r.Backup)
	}
	if len(r.Missing) > 0 {
		p.line("%s %s. The servers that need it will not start.", yellow.of("Not installed, or not on PATH:"), some(r.Missing))
	}
	for _, name := range r.Unset {
		p.line("%s \"%s\". Run mcpform secret set %s", yellow.of("The store has no secret"), name, name)
	}
	if len(r.Restart) > 0 {
		p.line("Restart %s to load the changes.", strings.Join(a.workspace.Titles(r.Restart...), ", "))
	}
	for _, client := range slices.Sorted(maps.Keys(r.Approve)) {
		p.line("%s needs your approval for %s, and asks when it starts in this folder.", a.workspace.Titles(client)[0], some(r.Approve[client]))
	}
	return nil
}
