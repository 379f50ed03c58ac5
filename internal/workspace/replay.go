package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/replay"
	"github.com/mcpform/mcpform/schema"
)

// Replaying says which recording to play again, and to which server.
type Replaying struct {
	ID string
	// Target may name no server, and then it is the recording's own.
	Target
	Ignore  []string
	Timeout time.Duration
	// Allowed names the secrets that an imported recording may send.
	Allowed []string
	// Sending is told of each request as it goes, by its names in the recording. It may be nil.
	Sending func(method, subject string)
}

// Replay is a replay that is ready. Until Run nothing is started, and no secret is opened.
type Replay struct {
	Recording string `json:"recording"`
	// Server is its name, if it has one, and Summary its command line or URL, masked.
	Server  string `json:"server,omitempty"`
	Summary string `json:"summary"`
	// Dir is where the recording's own server is, if that is not here.
	Dir   string        `json:"dir,omitempty"`
	Calls []replay.Call `json:"calls"`
	// Secrets names those that the server will be sent.
	Secrets []string `json:"secrets,omitempty"`
	// Incomplete says why the recording lacks its end.
	Incomplete string `json:"incomplete,omitempty"`

	request Replaying
	reader  *traffic.Reader
	client  *replay.Client
	ignore  []replay.Pattern
	// home is the workspace that the recording's names are looked up in.
	home *Workspace
	// endpoint is nil for the recording's own command or URL, which may hold names.
	endpoint *Endpoint
	imported bool
}

// NotAllowedError says that an imported recording would send secrets that the user has not named.
type NotAllowedError struct {
	Recording string
	Secrets   []string
}

func (e *NotAllowedError) Error() string {
	return fmt.Sprintf("recording %s is imported, and would send the server your %s", e.Recording, strings.Join(e.Secrets, ", "))
}

func (e *NotAllowedError) Unwrap() error {
	return diag.New(e.Error(), "Its author chose that. See where with mcpform traffic show, and pass --allow-secret NAME for each that you want sent.")
}

// Digest stands for all that a replay shows before it runs.
func (p *Replay) Digest() string {
	shown, _ := json.Marshal(p) // It is text and numbers.
	return fmt.Sprintf("%x", sha256.Sum256(shown))
}

func (w *Workspace) recorded(id string) (*traffic.Recording, *traffic.Reader, error) {
	recording, err := w.Recording(id)
	if err != nil {
		return nil, nil, err
	}
	reader, err := recording.Reader()
	return recording, reader, err
}

// StandIn returns a proxy whose server answers from a recording. It starts nothing, and opens no secret.
func (w *Workspace) StandIn(id string) (*Proxy, error) {
	recording, reader, err := w.recorded(id)
	if err != nil {
		return nil, err
	}
	server, err := replay.NewServer(reader)
	if err == nil && server.Empty() {
		err = diag.New(fmt.Sprintf("recording %s has no answer to serve", recording.ID), "mcpform traffic show "+recording.ID+" shows what it has.")
	}
	if err != nil {
		reader.Close()
		return nil, err
	}
	return &Proxy{launch: &launch.Launch{Log: logfile.Discard()}, dial: server.Dial, closers: []func(){reader.Close}}, nil
}

// PlanReplay works out what a replay would do. Close the result.
func (w *Workspace) PlanReplay(r Replaying) (_ *Replay, err error) {
	recording, reader, err := w.recorded(r.ID)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			reader.Close()
		}
	}()
	p := &Replay{Recording: recording.ID, Incomplete: recording.Stopped, request: r, reader: reader, home: w, imported: recording.Imported}
	if p.client, err = replay.NewClient(reader); err != nil {
		return nil, err
	}
	if p.Calls = p.client.Calls; p.Calls == nil {
		return nil, diag.New(fmt.Sprintf("recording %s has no request to send", recording.ID), "mcpform traffic show "+recording.ID+" shows what it has.")
	}
	for _, text := range r.Ignore {
		pattern, err := replay.ParsePattern(text)
		if err != nil {
			return nil, err
		}
		p.ignore = append(p.ignore, pattern)
	}
	p.Secrets = namesIn(p.client.Frames(true))
	if refused := slices.DeleteFunc(slices.Clone(p.Secrets), func(name string) bool { return slices.Contains(r.Allowed, name) }); p.imported && len(refused) > 0 {
		return nil, &NotAllowedError{Recording: recording.ID, Secrets: refused}
	}
	if err := p.aim(w, recording.Server); err != nil {
		return nil, err
	}
	return p, nil
}

// Close closes the recording.
func (p *Replay) Close() { p.reader.Close() }

// aim chooses the server.
func (p *Replay) aim(w *Workspace, own traffic.Server) (err error) {
	t := &p.request.Target
	if !p.imported && own.Dir != "" && disk.Exists(own.Dir) && own.Dir != w.engine.Start {
		if p.home = w.at(find(own.Dir)); own.Name == "" || !p.home.engine.Global {
			p.home.engine.Start = own.Dir
		}
	}
	given := t.Name != "" || t.URL != "" || len(t.Command) > 0
	switch {
	case given:
	case p.imported || own.Name == "" && own.URL == "" && len(own.Command) == 0:
		return diag.New(fmt.Sprintf("recording %s is imported, and mcpform starts no server on its word", p.Recording), "Give the server's NAME, its command after --, or --url URL.")
	case own.Name != "":
		if t.Name = own.Name; len(t.Scopes) == 0 && own.Scope != "" {
			t.Scopes = []schema.Scope{schema.Scope(own.Scope)}
		}
	default:
		t.Command, t.URL, t.SSE = own.Command, own.URL, own.Transport == traffic.SSE
	}
	if !given && p.home != w {
		w, p.Dir = p.home, own.Dir
	}
	if given || t.Name != "" {
		if p.endpoint, err = w.Target(*t); err != nil {
			return err
		}
	}
	if p.Server = t.Name; t.Name != "" {
		p.Summary = p.endpoint.Summary
		return nil
	}
	var masker mask.Masker
	words, before := []string{}, ""
	for _, word := range t.Command {
		shown := masker.Hide(mask.Text{Name: before, Value: word})
		if shown == "" || strings.ContainsAny(shown, " \"") {
			shown = strconv.Quote(shown)
		}
		words, before = append(words, shown), word
	}
	p.Summary = cmp.Or(strings.Join(words, " "), masker.Hide(mask.Text{Value: t.URL}))
	return nil
}

// Run carries the replay out. Its report holds no secret.
func (p *Replay) Run(ctx context.Context) (*replay.Report, error) {
	secrets, endpoint := &replaySecrets{ctx: ctx, home: p.home, values: map[string]string{}}, p.endpoint
	if endpoint == nil {
		t, err := secrets.target(p.request.Target)
		if err != nil {
			return nil, err
		}
		endpoint = p.home.unnamed(t)
	}
	p.home.Close() // The providers have no more to do.
	l, dial, err := endpoint.open(ctx)
	defer func() { _ = l.Log.Close() }()
	if err == nil {
		err = secrets.prepare(p, l)
	}
	if err != nil {
		return nil, masked(l.Log, err).Err()
	}
	report, err := p.client.Replay(ctx, replay.Options{
		Dial: dial, Timeout: cmp.Or(p.request.Timeout, time.Minute), Ignore: p.ignore,
		Reveal: secrets.reveal, Conceal: traffic.NewHider(secrets.values).JSON, Sending: p.request.Sending,
	})
	if err != nil {
		failed := visitFailure{log: l.Log.Recent(5)}
		return nil, masked(l.Log, diag.KindOf(err).Mark(diag.New(err.Error(), failed.detail()))).Err()
	}
	p.Summary = l.Log.Mask(p.Summary)
	for i := range report.Differences {
		d := &report.Differences[i]
		d.Method, d.Subject, d.Problem = l.Log.Mask(d.Method), l.Log.Mask(d.Subject), l.Log.Mask(d.Problem)
		for j, c := range d.Changes {
			hide := func(value json.RawMessage) json.RawMessage { return maskJSON(value, l.Log.Mask) }
			d.Changes[j] = replay.Change{Path: l.Log.Mask(c.Path), Recorded: hide(c.Recorded), Replayed: hide(c.Replayed)}
		}
	}
	return report, nil
}
