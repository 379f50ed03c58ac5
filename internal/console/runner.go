package console

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/history"
	"github.com/mcpform/mcpform/internal/workspace"
)

const (
	maxRunning = 8
	maxOpen    = 200
	// jobBeat is how often a job's progress is stored, and word from other consoles is looked for.
	jobBeat = 200 * time.Millisecond
)

// task describes a job to start.
type task struct {
	// kind is the job's type, as "start". target is "server", "catalog" or "gateway", and id says which.
	kind, target, id string
	// message is like "Starting github".
	message  string
	estimate time.Duration
}

// work is what a job does, in a workspace of its own, whose slow steps report to the job and end with ctx.
// Its result becomes JSON.
type work func(ctx context.Context, w *workspace.Workspace, j *job) (result any, err error)

// JobStarted is the answer to a request for slow work.
type JobStarted struct {
	JobID             string `json:"jobId"`
	Status            string `json:"status" enum:"pending"`
	Message           string `json:"message"`
	EstimatedDuration int64  `json:"estimatedDuration" doc:"In milliseconds."`
}

// Started is the output of a route that starts a job.
type Started = Reply[JobStarted]

// runner holds the jobs of this console that have not ended.
type runner struct {
	mu    sync.Mutex
	open  map[string]*job
	slots chan struct{}
}

// job is one that has not ended.
type job struct {
	cancel context.CancelFunc
	done   chan struct{}
	// hider masks the stored secrets.
	hider history.Hider

	mu    sync.Mutex
	state history.Job
}

// step says how far the job has come.
func (j *job) step(current, total int, message string) {
	j.change(func(state *history.Job) {
		state.Progress = history.JobProgress{Current: current, Total: total, Message: message}
	})
}

// say changes only the message.
func (j *job) say(message string) {
	j.change(func(state *history.Job) { state.Progress.Message = message })
}

func (j *job) change(f func(*history.Job)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.UpdatedAt = time.Now().UTC()
	f(&j.state)
}

func (j *job) snapshot() history.Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// start begins a job, and returns the route's answer. Refuse what is wrong with the request before that.
func (s *Server) start(ctx context.Context, t task, do work) (*Started, error) {
	id, now := strings.ToLower(rand.Text()[:20]), time.Now().UTC()
	life, cancel := context.WithCancel(s.life)
	j := &job{cancel: cancel, done: make(chan struct{}), state: history.Job{
		ID: id, Type: t.kind, Status: history.Pending, Target: history.JobTarget{Type: t.target, ID: t.id},
		Progress: history.JobProgress{Total: 1, Message: t.message}, CreatedAt: now, UpdatedAt: now,
	}}
	w, err := s.openTelling(life, j.say)
	if err == nil {
		j.hider = w.StoreHider()
		err = s.enlist(id, j)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	request := visitOf(ctx).id
	go func() {
		var watching sync.WaitGroup
		watching.Go(func() { s.watchJob(life, j) })
		result, err := s.perform(life, w, j, do)
		cancelled := life.Err() != nil
		cancel()
		watching.Wait()
		j.hider = w.StoreHider() // The job may have stored more.
		w.Close()
		s.conclude(j, result, err, cancelled, request)
	}()
	return reply(JobStarted{id, history.Pending, t.message, max(t.estimate, time.Second).Milliseconds()}, nil)
}

func (s *Server) enlist(id string, j *job) error {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return fail(codeUnavailable, diag.New("the console is stopping", "Start it again with mcpform ui."))
	case len(s.jobs.open) >= maxOpen:
		return fail(codeRateLimit, diag.New(fmt.Sprintf("%d jobs are open, which is the limit", maxOpen), "Let some end, or cancel them."))
	case s.jobs.open == nil:
		s.jobs.open = map[string]*job{}
	}
	err := s.history.SaveJob(j.state, j.hider)
	if err == nil {
		s.jobs.open[id] = j
	}
	return err
}

// perform waits for the job's turn, and does its work.
func (s *Server) perform(ctx context.Context, w *workspace.Workspace, j *job, do work) (result json.RawMessage, err error) {
	select {
	case s.jobs.slots <- struct{}{}:
		defer func() { <-s.jobs.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		if recover() != nil {
			s.log.Error("panic", "jobId", j.snapshot().ID, "stack", string(debug.Stack()))
			err = errPanic
		}
	}()
	j.change(func(state *history.Job) { state.Status = history.Running })
	value, err := do(ctx, w, j)
	if err != nil || value == nil {
		return nil, err
	}
	return json.Marshal(value)
}

// watchJob stores a job's progress, and cancels it at the word of another console.
func (s *Server) watchJob(ctx context.Context, j *job) {
	beat := time.NewTicker(jobBeat)
	defer beat.Stop()
	for stored := j.snapshot().CreatedAt; ; {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
		}
		state := j.snapshot()
		if !state.UpdatedAt.Equal(stored) && s.history.SaveJob(state, j.hider) == nil {
			stored = state.UpdatedAt
		}
		if s.history.AskedToCancel(state.ID) {
			j.cancel()
		}
	}
}

// conclude stores how a job ended. One that got through in spite of a cancel has completed.
func (s *Server) conclude(j *job, result json.RawMessage, err error, cancelled bool, request string) {
	state := j.snapshot()
	switch {
	case err == nil:
		state.End(history.Completed)
		state.Result, state.Progress.Current = result, state.Progress.Total
	case cancelled:
		state.End(history.Cancelled)
		if !errors.Is(err, context.Canceled) {
			state.Progress.Message = err.Error() // It may say what could not be taken back.
		}
	default:
		state.End(history.Failed)
		problem := failure(err).Problem
		details, _ := json.Marshal(problem.Details)
		state.Error = &history.Failure{Code: problem.Code, Message: problem.Message, Details: details}
	}
	if err := s.history.SaveJob(state, j.hider); err != nil {
		s.log.Error("cannot store a job", "jobId", state.ID, "error", err)
	}
	s.log.Info("job", "requestId", request, "jobId", state.ID, "type", state.Type, "target", state.Target.ID, "status", state.Status)
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	delete(s.jobs.open, state.ID)
	close(j.done)
}

func (r *runner) find(id string) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open[id]
}

// wait returns once the jobs have ended.
func (r *runner) wait() {
	r.mu.Lock()
	var open []*job
	for _, j := range r.open {
		open = append(open, j)
	}
	r.mu.Unlock()
	for _, j := range open {
		<-j.done
	}
}
