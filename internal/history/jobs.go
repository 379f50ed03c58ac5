package history

import (
	"database/sql"
	"encoding/json"
	"time"
)

// The statuses of a job.
const (
	Pending   = "pending"
	Running   = "running"
	Completed = "completed"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Job is slow work, and what came of it.
type Job struct {
	ID          string          `json:"jobId"`
	Type        string          `json:"type" doc:"install, start, stop, test, enable, disable, gateway, apply, restore or replay"`
	Status      string          `json:"status" enum:"pending,running,completed,failed,cancelled"`
	Target      JobTarget       `json:"target"`
	Progress    JobProgress     `json:"progress"`
	Result      json.RawMessage `json:"result,omitempty" doc:"Lists leave out a result of over 16 KB."`
	Error       *Failure        `json:"error,omitempty"`
	CreatedAt   time.Time       `json:"createdAt"`
	UpdatedAt   time.Time       `json:"updatedAt"`
	CompletedAt *time.Time      `json:"completedAt,omitempty"`
}

// JobTarget is what a job works on.
type JobTarget struct {
	Type string `json:"type" doc:"server, catalog, gateway or recording"`
	ID   string `json:"id"`
}

// JobProgress is how far a job has come.
type JobProgress struct {
	Current int    `json:"current"`
	Total   int    `json:"total"`
	Message string `json:"message"`
}

// Failure says why a job failed, as the API's errors do.
type Failure struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Details json.RawMessage `json:"details,omitempty"`
}

// End gives a job its last status.
func (j *Job) End(status string) {
	j.Status, j.UpdatedAt = status, time.Now().UTC()
	j.CompletedAt = new(j.UpdatedAt)
}

// SaveJob adds or updates a job of this process, with its secrets masked. A job that has ended stays as it is.
func (s *Store) SaveJob(job Job, hider Hider) error {
	result := hideJSON(job.Result, hider.MaskKnown, false)
	job.Result, job.Progress.Message = nil, hider.Mask(job.Progress.Message)
	if e := job.Error; e != nil {
		job.Error = &Failure{e.Code, hider.Mask(e.Message), hideJSON(e.Details, hider.MaskKnown, false)}
	}
	return s.put(job, result)
}

func (s *Store) put(job Job, result []byte) error {
	text, err := json.Marshal(job)
	if err != nil {
		return err
	}
	ended := job.CompletedAt != nil
	_, err = s.db.Exec(`INSERT INTO jobs (id, configuration, owner, ended, size, job, result) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET ended = excluded.ended, size = excluded.size, job = excluded.job, result = excluded.result WHERE ended = 0`,
		job.ID, s.configuration, s.owner, ended, len(text)+len(result), string(text), string(result))
	if err != nil || !ended {
		return err
	}
	return s.prune("jobs", "ended")
}

// Jobs lists the jobs from the newest, without their large results.
func (s *Store) Jobs() ([]Job, error) {
	return s.jobs("SELECT job, iif(size > 16384, '', result) FROM jobs WHERE configuration = ? ORDER BY seq DESC", s.configuration)
}

// Job returns one job, or ErrNotFound.
func (s *Store) Job(id string) (*Job, error) {
	jobs, err := s.jobs("SELECT job, result FROM jobs WHERE configuration = ? AND id = ?", s.configuration, id)
	if err != nil {
		return nil, err
	} else if len(jobs) == 0 {
		return nil, ErrNotFound
	}
	return &jobs[0], nil
}

func (s *Store) jobs(query string, args ...any) ([]Job, error) {
	if err := s.failCutOff(); err != nil {
		return nil, err
	}
	return all(s, readJob, query, args...)
}

func readJob(rows *sql.Rows, job *Job) error {
	var text []byte
	if err := rows.Scan(&text, (*[]byte)(&job.Result)); err != nil {
		return err
	}
	return json.Unmarshal(text, job)
}

// failCutOff ends the jobs whose console is gone.
func (s *Store) failCutOff() error {
	owners, err := all(s, func(rows *sql.Rows, owner *string) error { return rows.Scan(owner) },
		"SELECT DISTINCT owner FROM jobs WHERE ended = 0 AND owner != ?", s.owner)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if s.lives(owner) {
			continue
		}
		jobs, err := all(s, readJob, "SELECT job, '' FROM jobs WHERE ended = 0 AND owner = ?", owner)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			job.End(Failed)
			job.Error = &Failure{Code: "INTERNAL_ERROR", Message: "the console stopped before this job had ended; look at the plan, and start the job again"}
			if err := s.put(job, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// AskToCancel leaves word for the console that runs a job.
func (s *Store) AskToCancel(id string) error {
	_, err := s.db.Exec("UPDATE jobs SET cancel = 1 WHERE configuration = ? AND id = ?", s.configuration, id)
	return err
}

// AskedToCancel reports whether there is such word.
func (s *Store) AskedToCancel(id string) (asked bool) {
	return s.db.QueryRow("SELECT cancel FROM jobs WHERE id = ?", id).Scan(&asked) == nil && asked
}
