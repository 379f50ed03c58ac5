package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/schema"
)

// HealthState says how a server fared when mcpform connected to it.
type HealthState string

// The states of health.
const (
	HealthActive     HealthState = "active"
	HealthDisabled   HealthState = "disabled"
	HealthInvalid    HealthState = "invalid"
	HealthNeedsLogin HealthState = "needs-login"
	HealthError      HealthState = "error"
)

// Health is the result of connecting to one server. Everything in it may be shown.
type Health struct {
	Name      string       `json:"name"`
	Scope     schema.Scope `json:"scope"`
	Clients   []string     `json:"clients"`
	Transport string       `json:"transport"`
	Summary   string       `json:"summary"`
	State     HealthState  `json:"state"`
	// Reason says why the server is not active, and Advice what to do about it.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Log is the end of what a server that failed has written.
	Log       []string `json:"log,omitempty"`
	StartupMS int64    `json:"startup_ms"`
	Protocol  string   `json:"protocol,omitempty"`
	// ServerName and ServerVersion are the server's own words.
	ServerName    string `json:"server_name,omitempty"`
	ServerVersion string `json:"server_version,omitempty"`
	Tools         int    `json:"tools"`
	// Tokens is a rough guess of the context that the tools and instructions take.
	Tokens int `json:"tokens"`
}

// Unwell reports whether the server should work, and does not.
func (h *Health) Unwell() bool { return h.State != HealthActive && h.State != HealthDisabled }

// HealthReport is the health of some servers.
type HealthReport struct {
	FormatVersion int       `json:"format_version"`
	Servers       []*Health `json:"servers"`
}

const (
	// BytesPerToken is the rule of thumb by which tokens are estimated.
	BytesPerToken = 4
	// logLines is how much of its log comes with a server's failure.
	logLines = 10
	// startingTurn is how long a server counts against the bound on those that start at once.
	startingTurn = time.Second
)

// Status connects to servers side by side, each for at most timeout. done, if not nil, is told the index of each
// that is over, from any goroutine. If ctx ends, Status returns its cause once every server has stopped.
func (w *Workspace) Status(ctx context.Context, endpoints []*Endpoint, timeout time.Duration, done func(int)) (*HealthReport, error) {
	report := &HealthReport{plan.FormatVersion, make([]*Health, len(endpoints))}
	turns := make(chan struct{}, max(8, 2*runtime.NumCPU()))
	var all sync.WaitGroup
	for i, e := range endpoints {
		select {
		case turns <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		all.Go(func() {
			// A slow server gives up its turn, so that hung ones cannot hold all of them.
			leave := sync.OnceFunc(func() { <-turns })
			defer leave()
			defer time.AfterFunc(startingTurn, leave).Stop()
			if report.Servers[i] = w.health(ctx, e, timeout); done != nil {
				done(i)
			}
		})
	}
	if all.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return report, nil
}

func (w *Workspace) health(ctx context.Context, e *Endpoint, timeout time.Duration) *Health {
	h := &Health{Name: e.Name, Scope: e.Scope, Clients: e.Clients, Transport: e.Transport, Summary: e.Summary, State: HealthActive}
	if !e.loads() {
		if h.State, h.Reason = HealthDisabled, cmp.Or(e.Reason, string(e.State)); e.State == client.Invalid {
			h.State = HealthInvalid
		}
		return h
	}
	failed := w.visit(ctx, e, timeout, func(ctx context.Context, s *visitor) error {
		h.StartupMS, h.Protocol, h.ServerName, h.ServerVersion = s.Startup.Milliseconds(), s.mask(s.Protocol), s.mask(s.Name), s.mask(s.Version)
		tools, err := s.Tools(ctx)
		h.Tools, h.Tokens = len(tools), estimateTokens(s.Instructions, tools)
		return err
	})
	if failed != nil {
		h.State, h.Reason, h.Advice, h.Log = failed.state, failed.reason, failed.advice, failed.log
	}
	return h
}

// estimateTokens counts what clients show to a model.
func estimateTokens(instructions string, tools []json.RawMessage) int {
	shown := bytes.NewBufferString(instructions)
	for _, tool := range tools {
		mcp.Members(tool, func(key string, value json.RawMessage) {
			if key == "name" || key == "description" || key == "inputSchema" {
				_ = json.Compact(shown, value) // It has been parsed before.
			}
		})
	}
	return (shown.Len() + BytesPerToken - 1) / BytesPerToken
}

// visitor is a connection to a server, with the means to hide that server's secrets.
type visitor struct {
	*probe.Client
	mask func(string) string
}

// visitFailure says why a visit failed. Its text is masked.
type visitFailure struct {
	state          HealthState
	reason, advice string
	log            []string
}

// visit connects to a server, calls f, and stops the server.
func (w *Workspace) visit(ctx context.Context, e *Endpoint, timeout time.Duration, f func(context.Context, *visitor) error) *visitFailure {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, diag.New(fmt.Sprintf("no answer within %v", timeout), "If it is only slow, raise --timeout."))
	defer cancel()
	dial, log, err := openWithin(ctx, e)
	if log == nil {
		log = logfile.Discard()
	}
	defer func() { _ = log.Close() }()
	if err != nil {
		return explainFailure(err, log.Mask)
	}
	c, err := probe.Connect(ctx, dial, w.options.Version)
	if err == nil {
		err = f(ctx, &visitor{c, log.Mask})
		_ = c.Close() // The answer is in, however the server ends.
	}
	if err == nil {
		return nil
	}
	failed := explainFailure(err, log.Mask)
	if _, ours := errors.AsType[mistake](err); !ours && !errors.Is(ctx.Err(), context.Canceled) {
		failed.log = log.Recent(logLines)
	}
	return failed
}

// mistake is an error in what the user asked of a server, on which its log has nothing to say.
type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// openWithin gives up on secrets that do not come, as from a vault that hangs.
func openWithin(ctx context.Context, e *Endpoint) (mcp.Dial, *logfile.Log, error) {
	type opened struct {
		dial mcp.Dial
		log  *logfile.Log
		err  error
	}
	result := make(chan opened)
	go func() {
		dial, log, err := e.Open()
		select {
		case result <- opened{dial, log, err}:
		case <-ctx.Done():
			if log != nil {
				_ = log.Close()
			}
		}
	}()
	select {
	case o := <-result:
		return o.dial, o.log, o.err
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
}

func explainFailure(err error, mask func(string) string) *visitFailure {
	var diags diag.List
	diags.Add(err)
	var reasons, advice []string
	for _, d := range diags {
		reasons, advice = append(reasons, d.Summary), append(advice, d.Detail)
	}
	failed := &visitFailure{state: HealthError, reason: mask(strings.Join(reasons, "; ")), advice: mask(strings.TrimSpace(strings.Join(slices.Compact(advice), "\n")))}
	if probe.Code(err) == mcp.CodeNeedsLogin {
		failed.state = HealthNeedsLogin
	}
	return failed
}

// maskJSON hides secrets in each string and number, however they are escaped, and keeps every other byte.
func maskJSON(value json.RawMessage, mask func(string) string) json.RawMessage {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var masked []byte
	for copied := 0; ; {
		kind := decoder.PeekKind()
		if kind != '"' && kind != '0' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(masked, value[copied:]...)
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return json.RawMessage("null")
		}
		text := string(raw)
		if kind == '"' {
			text = mcp.Text(json.RawMessage(raw))
		}
		hide := mask
		if holdsBinary(decoder) {
			hide = func(text string) string { return maskBase64(text, mask) }
		}
		if hidden := hide(text); hidden != text {
			end := int(decoder.InputOffset())
			masked, _ = jsontext.AppendQuote(append(masked, value[copied:end-len(raw)]...), hidden) // What is not Unicode becomes U+FFFD.
			copied = end
		}
	}
}

// holdsBinary reports whether the value just read is where a result has an image, a sound or a blob.
func holdsBinary(decoder *jsontext.Decoder) bool {
	if decoder.StackDepth() > 4 {
		return false
	}
	return slices.ContainsFunc([]string{"/content/*/data", "/content/*/resource/blob", "/contents/*/blob"}, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(decoder.StackPointer()))
		return matched
	})
}

// maskBase64 masks what is encoded. The encoding itself looks like a token, and masking would ruin it.
func maskBase64(text string, mask func(string) string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return mask(text)
	}
	if hidden := mask(string(data)); hidden != string(data) {
		return base64.StdEncoding.EncodeToString([]byte(hidden))
	}
	return text
}

// Trial is one use of one server.
type Trial struct {
	// Endpoints are those of one name. The first is used.
	Endpoints []*Endpoint
	Timeout   time.Duration
}

// try asks a server for something, and masks the answer or the error.
func (w *Workspace) try(ctx context.Context, t Trial, f func(context.Context, *visitor) (json.RawMessage, error)) (result json.RawMessage, err error) {
	e := t.Endpoints[0]
	if !e.loads() {
		return nil, diag.New(strings.TrimSuffix(fmt.Sprintf("the server %q is %s: %s", e.Name, e.State, e.Reason), ": "), "mcpform explain "+e.Name+" shows its entry.")
	}
	failed := w.visit(ctx, e, t.Timeout, func(ctx context.Context, s *visitor) error {
		raw, err := f(ctx, s)
		result = maskJSON(raw, s.mask)
		return err
	})
	if failed == nil {
		return result, nil
	}
	if len(failed.log) > 0 {
		failed.advice += "\nThe end of its log:\n  " + strings.Join(failed.log, "\n  ")
	}
	return nil, diag.New(e.Name+": "+failed.reason, strings.TrimSpace(failed.advice))
}

// offerList is a list that a server may have, under the key that the protocol gives it.
type offerList struct {
	key   string
	fetch func(*probe.Client, context.Context) ([]json.RawMessage, error)
}

// lists returns an object that holds all pages of some lists.
func (w *Workspace) lists(ctx context.Context, t Trial, lists ...offerList) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		var members [][]byte
		for _, list := range lists {
			items, err := list.fetch(s.Client, ctx)
			if err != nil {
				return nil, err
			}
			raw := make([][]byte, len(items))
			for i, item := range items {
				raw[i] = item
			}
			members = append(members, fmt.Appendf(nil, "%q:[%s]", list.key, bytes.Join(raw, []byte(","))))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
	})
}

// Tools returns {"tools": […]}. Here and below, the JSON is the server's own, but for masked secrets.
func (w *Workspace) Tools(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"tools", (*probe.Client).Tools})
}

// Resources returns {"resources": […], "resourceTemplates": […]}.
func (w *Workspace) Resources(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"resources", (*probe.Client).Resources}, offerList{"resourceTemplates", (*probe.Client).Templates})
}

// Prompts returns {"prompts": […]}.
func (w *Workspace) Prompts(ctx context.Context, t Trial) (json.RawMessage, error) {
	return w.lists(ctx, t, offerList{"prompts", (*probe.Client).Prompts})
}

// Call returns the result of a tool. One that has isError is still a result.
func (w *Workspace) Call(ctx context.Context, t Trial, name string, input probe.Input) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		tools, err := s.Tools(ctx)
		if err != nil {
			return nil, err
		}
		names := make([]string, len(tools))
		for i, tool := range tools {
			names[i] = mcp.Text(mcp.Field(tool, "name"))
		}
		i := slices.Index(names, name)
		if i < 0 {
			return nil, mistake{diag.New(fmt.Sprintf("there is no tool %q", name), diag.Suggest(name, names))}
		}
		arguments, err := input.Arguments(tools[i])
		if err != nil {
			return nil, mistake{err}
		}
		return s.Call(ctx, name, arguments)
	})
}

// Read returns the result of reading a resource.
func (w *Workspace) Read(ctx context.Context, t Trial, uri string) (json.RawMessage, error) {
	return w.try(ctx, t, func(ctx context.Context, s *visitor) (json.RawMessage, error) {
		if !s.Offers("resources") {
			return nil, mistake{errors.New("the server offers no resources")}
		}
		return s.Read(ctx, uri)
	})
}
