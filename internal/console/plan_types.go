package console

import (
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// PlanReview is what an apply or a restore would do, masked.
type PlanReview struct {
	Configured  bool          `json:"configured" doc:"False if there is no configuration, and so nothing to plan."`
	Digest      string        `json:"digest" doc:"It covers the changes and the unseen entries."`
	Changes     []PlanChange  `json:"changes"`
	Unseen      []PlanChange  `json:"unseen" doc:"Entries that the user has not accepted. Show them: applying accepts them."`
	Unmanaged   []PlanLeftOut `json:"unmanaged"`
	Waiting     []PlanLeftOut `json:"waiting,omitempty" doc:"Servers whose provider is skipped."`
	Replaced    []string      `json:"replaced,omitempty" doc:"Files that are put back whole."`
	Diagnostics diag.List     `json:"diagnostics" doc:"Warnings, and as errors the violations of a policy."`
	Refusal     diag.List     `json:"refusal,omitempty" doc:"Why this plan cannot be applied."`
}

// PlanChange is what happens to one entry of one file, or to one live object.
type PlanChange struct {
	Action    plan.Action  `json:"action" enum:"create,update,delete,adopt,forget,start,stop,replace,pull"`
	Cause     plan.Cause   `json:"cause" enum:"config,drift"`
	Server    string       `json:"server"`
	Scope     schema.Scope `json:"scope"`
	Clients   []string     `json:"clients"`
	Target    string       `json:"target"`
	Transport string       `json:"transport,omitempty"`
	Summary   string       `json:"summary,omitempty" doc:"What the entry starts or reaches."`
	Fields    []PlanField  `json:"fields"`
	Reason    string       `json:"reason,omitempty"`
	Launcher  string       `json:"launcher,omitempty" doc:"Why the entry starts mcpform run."`
	Risks     []string     `json:"risks,omitempty"`
	Secrets   []string     `json:"secrets,omitempty" doc:"The names of those that an unseen entry would get."`
}

// PlanField is one value that changes. A side is null where the field is not there.
type PlanField struct {
	Path      string `json:"path"`
	Before    any    `json:"before"`
	After     any    `json:"after"`
	InSummary bool   `json:"inSummary,omitempty" doc:"The change's transport or summary shows it already."`
}

// PlanLeftOut is a server that a plan does not touch.
type PlanLeftOut struct {
	Server   string       `json:"server"`
	Scope    schema.Scope `json:"scope"`
	Target   string       `json:"target,omitempty"`
	Owner    string       `json:"owner,omitempty" doc:"The folder of another configuration that manages it."`
	Provider string       `json:"provider,omitempty"`
}

// PlanOutcome says what an apply or a restore did, and what is left for the user to do.
type PlanOutcome struct {
	Changes         int                 `json:"changes"`
	Backup          string              `json:"backup,omitempty"`
	Restart         []string            `json:"restart,omitempty" doc:"The clients to restart."`
	Approve         map[string][]string `json:"approve,omitempty" doc:"By client, the servers that it will ask about."`
	UnsetSecrets    []string            `json:"unsetSecrets,omitempty"`
	MissingCommands []string            `json:"missingCommands,omitempty"`
	Left            []string            `json:"left,omitempty" doc:"What could not be cleared away."`
}

func describeReview(w *workspace.Workspace, proposal workspace.Proposal) (PlanReview, error) {
	review, err := reviewProposal(w, proposal)
	if err != nil {
		return PlanReview{}, err
	}
	out := describePlan(review.Plan.Plan)
	out.Configured, out.Digest, out.Refusal = true, review.Digest(), review.Refusal
	return out, nil
}

func describePlan(p *plan.Plan) PlanReview {
	out := PlanReview{Changes: []PlanChange{}, Unseen: []PlanChange{}, Unmanaged: []PlanLeftOut{}, Replaced: p.Replaced, Diagnostics: p.Diagnostics.Sorted()}
	for _, c := range p.Changes {
		out.Changes = append(out.Changes, describeChange(c, nil))
	}
	for _, launch := range p.Unseen {
		out.Unseen = append(out.Unseen, describeChange(launch.Change, launch.Secrets))
	}
	for _, entry := range p.Unmanaged {
		out.Unmanaged = append(out.Unmanaged, PlanLeftOut{Server: entry.Server, Scope: entry.Scope, Target: entry.Target, Owner: entry.Owner})
	}
	for _, server := range p.Waiting {
		out.Waiting = append(out.Waiting, PlanLeftOut{Server: server.Server, Scope: server.Scope, Provider: server.Provider})
	}
	return out
}

func describeChange(c *plan.Change, secrets []string) PlanChange {
	fields := make([]PlanField, len(c.Fields))
	for i, f := range c.Fields {
		fields[i] = PlanField(f)
	}
	return PlanChange{
		c.Action, c.Cause, c.Server, c.Scope, append([]string{}, c.Clients...), c.Target, c.Transport, c.Summary,
		fields, c.Reason, c.Launcher, c.Risks, secrets,
	}
}

func describeOutcome(w *workspace.Workspace, r *workspace.Result) PlanOutcome {
	out := PlanOutcome{len(r.Changes), r.Backup, w.Titles(r.Restart...), map[string][]string{}, r.Unset, r.Missing, r.Left}
	for client, names := range r.Approve {
		out.Approve[w.Titles(client)[0]] = names
	}
	return out
}
