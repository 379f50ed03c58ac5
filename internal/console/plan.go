package console

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

// PlanChoice says what to plan. An apply repeats what its plan was asked with.
type PlanChoice struct {
	Global       bool     `query:"global" json:"global,omitempty" doc:"Take the user's global configuration, where servers of user scope are declared."`
	SkipProvider []string `query:"skipProvider,explode" json:"skipProvider,omitempty" doc:"Providers whose servers are left as they are, as while Docker is down."`
	Adopt        []string `query:"adopt,explode" json:"adopt,omitempty" doc:"Declared servers that take over an entry of their name; * stands for all."`
}

func (c PlanChoice) proposal() workspace.Proposal {
	return workspace.Proposal{Request: workspace.Request{Selection: engine.Selection{Skip: c.SkipProvider, Adopt: c.Adopt}}}
}

// ApplyRequest approves a plan.
type ApplyRequest struct {
	PlanChoice
	Digest string `json:"digest" minLength:"1" doc:"That of the plan that was shown."`
}

// RestoreChoice says how to restore.
type RestoreChoice struct {
	WholeFile    bool     `query:"wholeFile" json:"wholeFile,omitempty" doc:"Put back whole files, losing all else that has changed in them."`
	SkipProvider []string `query:"skipProvider,explode" json:"skipProvider,omitempty"`
}

func (c RestoreChoice) proposal(id string) workspace.Proposal {
	return workspace.Proposal{Request: workspace.Request{Selection: engine.Selection{Skip: c.SkipProvider}}, Backup: id, WholeFile: c.WholeFile}
}

// RestoreRequest approves a restore.
type RestoreRequest struct {
	RestoreChoice
	Digest string `json:"digest,omitempty" doc:"That of the plan that was shown. Without it, whatever differs from the backup now is put back."`
}

// Backup is the record of a change, from which it can be taken back.
type Backup struct {
	ID            string    `json:"id"`
	CreatedAt     time.Time `json:"createdAt"`
	Reason        string    `json:"reason"`
	User          string    `json:"user"`
	Configuration string    `json:"configuration" doc:"The folder of the configuration that made it."`
	Servers       []string  `json:"servers"`
	Size          int64     `json:"size" doc:"In bytes."`
}

type backupPlanInput struct {
	ID string `path:"id"`
	RestoreChoice
}

type restoreInput struct {
	ID   string `path:"id"`
	Body *RestoreRequest
}

func (s *Server) planRoutes() {
	outcome := func(op *huma.Operation) {
		op.Extensions = map[string]any{"x-job-result": s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[PlanOutcome](), true, "")}
	}
	route(s, "GET /plan", "getPlan", "Show what an apply would change, masked", with(s, getPlan))
	route(s, "POST /apply", "applyPlan", "Apply the plan that has a digest", with(s, s.applyPlan), outcome)
	route(s, "GET /backups", "listBackups", "List the backups of all configurations, from the newest", with(s, listBackups))
	route(s, "GET /backups/{id}/plan", "getRestorePlan", "Show what a restore would change, masked", with(s, getRestorePlan))
	route(s, "POST /backups/{id}/restore", "restoreBackup", "Restore a backup", with(s, s.restoreBackup), outcome)
}

func getPlan(_ context.Context, w *workspace.Workspace, in *PlanChoice) (*Reply[PlanReview], error) {
	if w = w.OrGlobal(in.Global); !w.HasConfiguration() {
		return reply(describePlan(plan.New()), nil)
	}
	return reply(describeReview(w, in.proposal()))
}

func getRestorePlan(_ context.Context, w *workspace.Workspace, in *backupPlanInput) (*Reply[PlanReview], error) {
	return reply(describeReview(w, in.proposal(in.ID)))
}

func reviewProposal(w *workspace.Workspace, proposal workspace.Proposal) (*workspace.Review, error) {
	review, err := w.Review(proposal)
	if errors.As(err, &workspace.NoBackupError{}) {
		return nil, fail(codeNotFound, err)
	}
	return review, err
}

func (s *Server) applyPlan(ctx context.Context, w *workspace.Workspace, in *struct{ Body ApplyRequest }) (*Started, error) {
	t := task{kind: "apply", target: "server", id: "all", message: "Applying the plan"}
	return s.approvePlan(ctx, w, t, in.Body.Global, in.Body.proposal(), in.Body.Digest)
}

func (s *Server) restoreBackup(ctx context.Context, w *workspace.Workspace, in *restoreInput) (*Started, error) {
	if in.Body == nil {
		in.Body = &RestoreRequest{}
	}
	t := task{kind: "restore", target: "server", id: "all", message: "Restoring backup " + in.ID}
	return s.approvePlan(ctx, w, t, false, in.Body.proposal(in.ID), in.Body.Digest)
}

// approvePlan refuses at once a plan that is stale or blocked. Its job compares again, under mcpform's lock.
func (s *Server) approvePlan(ctx context.Context, w *workspace.Workspace, t task, global bool, proposal workspace.Proposal, digest string) (*Started, error) {
	review, err := reviewProposal(w.OrGlobal(global), proposal)
	switch {
	case err != nil:
		return nil, err
	case digest != "" && digest != review.Digest():
		return nil, fail(codeConflict, workspace.ErrStalePlan)
	case review.Refusal != nil:
		return nil, fail(codeValidation, review.Refusal)
	}
	digest = review.Digest()
	return s.start(ctx, t, func(ctx context.Context, w *workspace.Workspace, j *job) (any, error) {
		j.step(0, 2, "Checking that the plan still holds")
		result, err := w.OrGlobal(global).Approve(ctx, proposal, digest, func(p *plan.Plan) {
			j.step(1, 2, fmt.Sprintf("%s (changes: %d)", t.message, len(p.Changes)))
		})
		if err != nil {
			return nil, err
		}
		return describeOutcome(w, result), nil
	})
}

func listBackups(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[Backup]], error) {
	stored, _ := w.Backups() // One that cannot be read cannot be restored either.
	backups := make([]Backup, len(stored))
	for i, b := range stored {
		backups[i] = Backup{b.ID, b.Time, b.Reason, b.User, b.Configuration, b.Servers, b.Size}
	}
	return list(*in, backups, "id", "reason", "configuration", "servers")
}
