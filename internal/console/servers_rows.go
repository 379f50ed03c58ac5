package console

import (
	"cmp"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

const (
	statusRunning = "running"
	statusStopped = "stopped"
	statusError   = "error"
	// maxProblems keeps a mistake that every server repeats out of every answer.
	maxProblems = 20
)

func summaryOf(server *workspace.Overviewed, seen *Inspection) *ServerSummary {
	row := &ServerSummary{
		ID: serverID(server.Scope, server.Name), Name: server.Name, Scope: string(server.Scope), Description: server.Description,
		Summary: server.Summary, Image: server.Image, Version: server.Version, Service: server.Service, Drift: len(server.Pending) > 0,
		Clients: []string{}, ClientStates: []ServerClientState{}, Pending: []ServerChange{},
		CreatedAt: server.Modified.UTC(), UpdatedAt: server.Modified.UTC(), revision: server.Summary,
	}
	for _, l := range server.Entries {
		row.Provider, row.Managed = "http", row.Managed || l.Managed
		if l.Transport == "stdio" {
			row.Provider = "stdio"
		}
		row.Enabled = row.Enabled || l.State != client.Disabled && l.State != client.Rejected
		state := cmp.Or(map[client.State]string{client.Enabled: "active", client.Pending: "pending"}[l.State], string(l.State))
		for _, name := range l.Clients {
			row.cell(ServerClientState{Client: name, State: state, Reason: l.Reason, Target: l.Target})
		}
	}
	for _, change := range server.Pending {
		row.pend(change)
	}
	if d := server.Declared; d != nil {
		at := d.At("")
		module, _ := d.Module()
		row.Provider, row.Managed, row.Enabled, row.Source, row.revision = d.Provider, true, d.Enabled(), &ServerSource{at.File, at.Line, module}, d.Revision()
	}
	if seen != nil {
		row.Health = healthOf(server, seen)
		row.Tokens, row.Version = row.Health.Tokens, cmp.Or(row.Version, seen.ServerVersion)
	}
	row.Status, row.StatusReason = statusOf(server, row)
	return row
}

// healthOf counts the tools that the HCL allows now, which may have changed since the inspection.
func healthOf(server *workspace.Overviewed, seen *Inspection) *ServerHealth {
	health := &ServerHealth{seen.State, seen.Reason, seen.Advice, seen.StartupMS, 0, seen.Tokens, seen.CheckedAt}
	instructions, tools, changed := seen.Tokens, 0, false
	for _, tool := range seen.Tools {
		on := allows(server, tool)
		if changed = changed || on != tool.Enabled; on {
			health.Tools, tools = health.Tools+1, tools+tool.Tokens
		}
		if tool.Enabled {
			instructions -= tool.Tokens
		}
	}
	if changed {
		health.Tokens = max(0, instructions) + tools
	}
	return health
}

func allows(server *workspace.Overviewed, tool InspectedTool) bool {
	if server.Declared == nil {
		return tool.Enabled
	}
	return server.Tools == nil || slices.Contains(server.Tools, tool.Name)
}

// cell returns a client's state, which is the given one if it had none. The entry that wins comes first.
func (row *ServerSummary) cell(first ServerClientState) *ServerClientState {
	i := slices.Index(row.Clients, first.Client)
	if i < 0 {
		i, row.Clients, row.ClientStates = len(row.Clients), append(row.Clients, first.Client), append(row.ClientStates, first)
	}
	return &row.ClientStates[i]
}

func (row *ServerSummary) pend(change *plan.Change) {
	pending := ServerChange{string(change.Action), string(change.Cause), change.Target, append([]string{}, change.Clients...), []string{}}
	for _, field := range change.Fields {
		pending.Fields = append(pending.Fields, field.Path)
	}
	row.Pending = append(row.Pending, pending)
	for _, name := range change.Clients {
		cell := row.cell(ServerClientState{Client: name, State: "missing", Target: change.Target})
		cell.Action = cmp.Or(cell.Action, pending.Action)
	}
}

func statusOf(server *workspace.Overviewed, row *ServerSummary) (status, reason string) {
	invalid := slices.IndexFunc(server.Entries, func(l *engine.Listing) bool { return l.State == client.Invalid })
	switch health := row.Health; {
	case server.State == "running":
		return statusRunning, ""
	case server.State == "unknown":
		return statusError, "Docker does not answer"
	case server.State == "missing" || server.State == "restarting":
		return statusError, "its container is " + server.State
	case server.State != "":
		return statusStopped, ""
	case !row.Enabled:
		return statusStopped, "it is switched off"
	case row.Managed && server.Declared == nil && row.Drift:
		return statusStopped, "it is no longer declared, and the next apply removes it"
	case row.Service:
		return statusStopped, "it has not been applied yet"
	case invalid >= 0:
		return statusError, server.Entries[invalid].Reason
	case health == nil:
		return statusStopped, "its clients start it or connect to it when they need it"
	case health.State == string(workspace.HealthActive):
		return statusRunning, "it answered when it was last checked"
	case health.State == string(workspace.HealthDisabled):
		return statusStopped, health.Reason
	default:
		return statusError, health.Reason
	}
}

// problemsOf returns the first of some diagnostics, errors before warnings.
func problemsOf(diags diag.List) []ServerProblem {
	problems := []ServerProblem{}
	for _, severity := range []diag.Severity{diag.Error, diag.Warning} {
		for _, d := range diags {
			if d.Severity == severity && len(problems) < maxProblems {
				problems = append(problems, ServerProblem{string(severity), d.Summary, d.Detail, d.File, d.Line})
			}
		}
	}
	return problems
}

func detailOf(server *workspace.Overviewed, row *ServerSummary, seen *Inspection) *ServerDetail {
	detail := &ServerDetail{ServerSummary: *row, Tools: []ServerTool{}, Resources: []ServerResource{}, Prompts: []ServerPrompt{}}
	seen = cmp.Or(seen, &Inspection{})
	for _, t := range seen.Tools {
		tool := ServerTool{t.Name, t.Title, t.Description, nil, t.Tokens, allows(server, t)}
		if t.InputSchema != nil {
			tool.InputSchema = t.InputSchema
		}
		detail.Tools = append(detail.Tools, tool)
	}
	for _, name := range server.Tools {
		if !slices.ContainsFunc(detail.Tools, func(t ServerTool) bool { return t.Name == name }) {
			detail.Tools = append(detail.Tools, ServerTool{Name: name, Enabled: true})
		}
	}
	for _, r := range seen.Resources {
		detail.Resources = append(detail.Resources, ServerResource{r.URI, r.Name, r.Description, r.MIMEType})
	}
	for _, p := range seen.Prompts {
		detail.Prompts = append(detail.Prompts, ServerPrompt{p.Name, p.Description, append([]string{}, p.Arguments...)})
	}
	if server.Declared != nil {
		form := server.Declared.Form()
		detail.Config = &ServerConfig{row.revision, form.ReadOnly, []ServerSetting{}}
		for _, f := range form.Fields {
			value := SettingValue{(*FormValue)(f.Value), convertList(f.List, asFormValue), convertMap(f.Map, asFormValue)}
			detail.Config.Settings = append(detail.Config.Settings, ServerSetting{f.Path, value, f.ReadOnly, f.Expression, f.At.File, f.At.Line})
		}
	}
	return detail
}

func asFormValue(w config.Word) FormValue { return FormValue(w) }

func asWord(v FormValue) config.Word { return config.Word(v) }

// convertList keeps nil apart from empty, as convertMap does.
func convertList[A, B any](from []A, f func(A) B) (to []B) {
	if from != nil {
		to = make([]B, len(from))
	}
	for i, item := range from {
		to[i] = f(item)
	}
	return to
}

func convertMap[A, B any](from map[string]A, f func(A) B) (to map[string]B) {
	if from != nil {
		to = make(map[string]B, len(from))
	}
	for key, item := range from {
		to[key] = f(item)
	}
	return to
}
