package console

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/traffic/replay"
	"github.com/mcpform/mcpform/internal/workspace"
)

// A job's report has at most so many differences, changes in each, and characters of a value.
const maxReplayDifferences, maxReplayChanges, maxReplayExcerpt = 200, 20, 400

// TrafficReplayRequest says where a recording is to be played. Without a name, a command or a URL, that is its own server.
type TrafficReplayRequest struct {
	Name         string   `json:"name,omitempty"`
	Command      []string `json:"command,omitempty" doc:"A program and its arguments."`
	URL          string   `json:"url,omitempty"`
	Transport    string   `json:"transport,omitempty" enum:"http,sse"`
	Headers      []string `json:"headers,omitempty" doc:"Each as Name: value, where ${NAME} is a variable."`
	Ignore       []string `json:"ignore,omitempty" maxItems:"1000" doc:"Paths to leave out of the comparison."`
	Timeout      int64    `json:"timeout,omitempty" minimum:"1" maximum:"3600000" doc:"Milliseconds to wait for an answer; by default a minute."`
	AllowSecrets []string `json:"allowSecrets,omitempty" doc:"The secrets that an imported recording may send, as secret:db."`
	Digest       string   `json:"digest,omitempty" doc:"That of the plan. A replay is run only with it."`
	Trust        bool     `json:"trust,omitempty"`
}

// TrafficReplayPlan is what a replay would start and send.
type TrafficReplayPlan struct {
	Server     string              `json:"server,omitempty"`
	Summary    string              `json:"summary" doc:"The server's command line or URL, masked."`
	Folder     string              `json:"folder,omitempty"`
	Calls      []TrafficReplayCall `json:"calls"`
	Secrets    []string            `json:"secrets,omitempty" doc:"The names of those that the server is sent."`
	Incomplete string              `json:"incomplete,omitempty" doc:"Why the recording lacks its end."`
	Digest     string              `json:"digest"`
	Withheld   []string            `json:"withheld,omitempty" doc:"Secrets that an imported recording wants, and allowSecrets lacks. With these there is no plan."`
}

// TrafficReplayCall counts the requests of one method, or the calls of one tool.
type TrafficReplayCall struct {
	Method string `json:"method"`
	Tool   string `json:"tool,omitempty"`
	Count  int    `json:"count"`
}

// TrafficReplayReport is the result of a replay's job.
type TrafficReplayReport struct {
	Compared    int                 `json:"compared"`
	Same        int                 `json:"same"`
	Differences []TrafficDifference `json:"differences"`
	More        int                 `json:"more,omitempty" doc:"How many differences are left out."`
}

// TrafficDifference is a request that went another way than in the recording. It has changes, or else a problem.
type TrafficDifference struct {
	Sequence int64           `json:"sequence"`
	Method   string          `json:"method"`
	Subject  string          `json:"subject,omitempty"`
	Problem  string          `json:"problem,omitempty"`
	Changes  []TrafficChange `json:"changes,omitempty"`
	More     int             `json:"more,omitempty" doc:"How many changes are left out."`
}

// TrafficChange has both values at a path as text, cut to where they differ. A side with nothing there is left out.
type TrafficChange struct {
	Path     string `json:"path"`
	Recorded string `json:"recorded,omitempty"`
	Replayed string `json:"replayed,omitempty"`
}

type replayInput struct {
	TrafficPath
	Body TrafficReplayRequest
}

func (s *Server) replayRoutes() {
	route(s, "POST /traffic/{id}/replay/plan", "planReplay", "Show what a replay would start and send", with(s, planReplay))
	route(s, "POST /traffic/{id}/replay", "replay", "Run the replay that was planned", with(s, s.startReplay), func(op *huma.Operation) {
		// The document keeps only the schemas that it refers to.
		op.Extensions = map[string]any{"x-job-result": s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[TrafficReplayReport](), true, "")}
	})
}

func (in *replayInput) plan(w *workspace.Workspace, trusted bool, sending func(method, subject string)) (*workspace.Replay, error) {
	b := in.Body
	target := workspace.Target{Name: b.Name, Command: b.Command, URL: b.URL, SSE: b.Transport == "sse", Headers: map[string]string{}, Trust: trust(trusted)}
	if min(1, len(b.Name))+min(1, len(b.Command))+min(1, len(b.URL)) > 1 || len(b.Command) > 0 && b.Command[0] == "" {
		return nil, diag.New("a replay takes one server", "Give its name, its command or its URL.")
	} else if b.URL == "" && (target.SSE || len(b.Headers) > 0) {
		return nil, diag.New("headers and a transport go with a URL", "")
	}
	for _, header := range b.Headers {
		name, value, found := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); !found || name == "" {
			return nil, diag.New("a header has no name", "Write each as Name: value.")
		}
		target.Headers[name] = strings.TrimSpace(value)
	}
	return w.PlanReplay(workspace.Replaying{
		ID: in.ID, Target: target, Ignore: b.Ignore, Timeout: time.Duration(b.Timeout) * time.Millisecond, Allowed: b.AllowSecrets, Sending: sending,
	})
}

// approved returns the replay if it is the one that was shown.
func (in *replayInput) approved(w *workspace.Workspace, sending func(method, subject string)) (*workspace.Replay, error) {
	if in.Body.Digest == "" {
		return nil, diag.New("a replay has its effects again, so it needs the digest of its plan", "Get the plan from replay/plan, and review it.")
	}
	p, err := in.plan(w, in.Body.Trust, sending)
	if err == nil && p.Digest() != in.Body.Digest {
		p.Close()
		return nil, fail(codeConflict, diag.New("the recording or its server has changed since you reviewed the replay", "Nothing has been sent. Review it again."))
	}
	return p, err
}

func planReplay(_ context.Context, w *workspace.Workspace, in *replayInput) (*Reply[TrafficReplayPlan], error) {
	plan := TrafficReplayPlan{Calls: []TrafficReplayCall{}}
	p, err := in.plan(w, true, nil) // It starts nothing. Trust is asked for before the job.
	if refused, ok := errors.AsType[*workspace.NotAllowedError](err); ok {
		plan.Withheld = refused.Secrets
		return reply(plan, nil)
	} else if err != nil {
		return nil, err
	}
	defer p.Close()
	plan.Server, plan.Summary, plan.Folder, plan.Secrets, plan.Incomplete, plan.Digest = p.Server, p.Summary, p.Dir, p.Secrets, p.Incomplete, p.Digest()
	for _, call := range p.Calls {
		plan.Calls = append(plan.Calls, TrafficReplayCall(call))
	}
	return reply(plan, nil)
}

func (s *Server) startReplay(ctx context.Context, w *workspace.Workspace, in *replayInput) (*Started, error) {
	p, err := in.approved(w, nil)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	sent, total := 0, 0
	for _, call := range p.Calls {
		total += call.Count
	}
	t := task{kind: "replay", target: "recording", id: p.Recording, message: "Starting " + cmp.Or(p.Server, "the server"), estimate: time.Duration(total) * 50 * time.Millisecond}
	return s.start(ctx, t, func(ctx context.Context, w *workspace.Workspace, j *job) (any, error) {
		p, err := in.approved(w, func(method, subject string) {
			j.step(sent, total, strings.TrimSpace("Sending "+method+" "+subject))
			sent++
		})
		if err != nil {
			return nil, err
		}
		defer p.Close()
		report, err := p.Run(ctx)
		if err != nil {
			return nil, err
		}
		j.say("Replayed " + p.Recording)
		return replayReportOf(report), nil
	})
}

func replayReportOf(r *replay.Report) TrafficReplayReport {
	report := TrafficReplayReport{r.Compared, r.Same, []TrafficDifference{}, max(0, len(r.Differences)-maxReplayDifferences)}
	for _, d := range r.Differences[:len(r.Differences)-report.More] {
		shown := TrafficDifference{d.Sequence, d.Method, d.Subject, d.Problem, nil, max(0, len(d.Changes)-maxReplayChanges)}
		for _, c := range d.Changes[:len(d.Changes)-shown.More] {
			recorded, replayed := c.Excerpts(maxReplayExcerpt)
			shown.Changes = append(shown.Changes, TrafficChange{c.Path, recorded, replayed})
		}
		report.Differences = append(report.Differences, shown)
	}
	return report
}
