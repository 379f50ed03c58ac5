package console

import (
	"context"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/history"
)

type jobPath struct {
	ID string `path:"id"`
}

func (s *Server) jobRoutes() {
	route(s, "GET /jobs", "listJobs", "List the jobs, from the newest", s.listJobs)
	route(s, "GET /jobs/{id}", "getJob", "Show a job", s.getJob)
	route(s, "DELETE /jobs/{id}", "cancelJob", "Cancel a job", s.cancelJob)
}

func (s *Server) listJobs(_ context.Context, in *ListQuery) (*Reply[Page[history.Job]], error) {
	jobs, err := s.history.Jobs()
	if err != nil {
		return nil, err
	}
	return list(*in, jobs, "jobId", "type", "status", "target.id", "progress.message", "error.message")
}

func (s *Server) getJob(_ context.Context, in *jobPath) (*Reply[*history.Job], error) {
	return reply(s.history.Job(in.ID))
}

// cancelJob waits a little for the job to stop. One that is still taking back its work is answered as running.
func (s *Server) cancelJob(ctx context.Context, in *jobPath) (*Reply[*history.Job], error) {
	state, err := s.history.Job(in.ID)
	if err != nil {
		return nil, err
	} else if state.CompletedAt != nil {
		return nil, fail(codeConflict, diag.New("this job has ended already, as "+state.Status, "There is nothing to cancel."))
	}
	if j := s.jobs.find(in.ID); j != nil {
		j.cancel()
	} else {
		err = s.history.AskToCancel(in.ID)
	}
	for until := time.Now().Add(5 * time.Second); err == nil && state.CompletedAt == nil && ctx.Err() == nil && time.Now().Before(until); {
		time.Sleep(20 * time.Millisecond)
		state, err = s.history.Job(in.ID)
	}
	return reply(state, err)
}
