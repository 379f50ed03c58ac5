package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// Finding is something that keeps this machine from being ready.
type Finding struct {
	// Kind is configuration, entry, command, variable, secret, trust, approval or credential.
	Kind    string `json:"kind"`
	Server  string `json:"server,omitempty"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

type doctor struct {
	*Workspace
	findings []Finding
	// waiting holds the servers that each client will not load before the user says so.
	waiting map[*client.Client][]string
	// programs holds the searches so far, since most servers and clients share theirs.
	programs map[string]func() (string, error)
}

func (d *doctor) find(kind, server, problem, remedy string) {
	if f := (Finding{kind, server, d.engine.Masker.Message(problem), remedy}); !slices.Contains(d.findings, f) {
		d.findings = append(d.findings, f)
	}
}

func (d *doctor) findError(kind, server string, err error) {
	var diags diag.List
	diags.Add(err)
	for _, problem := range diags.Sorted() {
		if problem.Severity == diag.Error {
			d.find(kind, server, strings.TrimPrefix(problem.String()+": ", ": ")+problem.Summary, problem.Detail)
		}
	}
}

// Doctor says what this machine lacks for its servers to work, and how many it looked at. It starts none, and opens no vault.
func (w *Workspace) Doctor(r Request) (findings []Finding, servers int, err error) {
	d := &doctor{w, []Finding{}, map[*client.Client][]string{}, map[string]func() (string, error){}}
	survey, err := w.survey(r.Selection)
	if err != nil {
		return nil, 0, err
	}
	if w.found {
		var p *engine.Plan
		desired, err := w.loadInto(survey, r, false)
		if err == nil {
			p, err = survey.Plan(desired)
		}
		if d.findError("configuration", "", err); err == nil && !p.Empty() {
			d.find("configuration", "", "the clients' files or Docker differ from the configuration in "+diag.Count(len(p.Changes), "place"), "Run "+w.Command("apply")+".")
		}
		if err == nil {
			d.findError("configuration", "", p.Violations.Err())
		}
	}
	inventory, err := w.entriesOf(survey)
	d.findError("configuration", "", err)
	for _, problem := range inventory.Diagnostics {
		if problem.Severity == diag.Warning {
			d.find("entry", "", problem.Summary, problem.Detail)
		}
	}
	for _, l := range inventory.Servers {
		for _, path := range (plan.Lens{Masker: w.engine.Masker, Target: l.Source}).Credentials(l.Source.Normal(l.Value, nil)) {
			remedy := fmt.Sprintf("Run mcpform import %s, which moves it to the secret store, and apply.", l.Name)
			if l.Managed || l.Owner != "" {
				remedy = "Apply the configuration in " + cmp.Or(l.Owner, w.engine.Display(w.engine.Dir)) +
					`. If that has it in clear too, first store it with mcpform secret set NAME, and declare it as secret("NAME").`
			}
			d.find("credential", l.Name, fmt.Sprintf("%s lies in clear in %s", path, l.Target), remedy)
		}
	}
	endpoints := w.endpoints(inventory.inEffect())
	for _, e := range endpoints {
		if e.State == client.Invalid {
			d.find("entry", e.Name, e.Reason, "Mend or remove it in "+e.listings[0].Target+".")
		} else if e.loads() {
			d.examine(e)
			p, err := survey.Allow(e.listings)
			if d.findError("approval", e.Name, err); slices.ContainsFunc(p.Unseen, func(l engine.Launch) bool { return len(l.Secrets) > 0 }) {
				d.find("approval", e.Name, "it gets no secret until you have accepted its entry", "Review it with mcpform allow "+e.Name+".")
			}
		}
	}
	for _, c := range w.engine.Clients {
		if names := sortedSet(d.waiting[c]); len(names) > 0 {
			d.find("trust", "", fmt.Sprintf("%s does not load %s until you trust this folder or approve the servers", c.Title, strings.Join(names, ", ")),
				"Start "+c.Program+" here, and answer its question.")
		}
	}
	return d.findings, len(endpoints), nil
}

func (d *doctor) examine(e *Endpoint) {
	l, err := e.launch()
	l.Log = logfile.Discard()
	d.findError("entry", e.Name, cmp.Or(err, l.CheckPaths(context.Background())))
	lost := e.lostLauncher()
	d.findError("command", e.Name, lost)
	own, plain := e.spec.Launch.Command.Plain()
	path, dir, known := l.Search(context.Background())
	for _, listing := range e.listings {
		for _, name := range listing.Clients {
			c := d.engine.Clients.Find(name)
			if listing.State == client.Pending {
				d.waiting[c] = append(d.waiting[c], e.Name)
			}
			// Under the launcher, both it and the server's own program have to be found.
			if program := listing.Source.Program(listing.Value); program != "" && e.launched && lost == nil {
				d.examineProgram(e, c, program, nil, l.Dir)
			}
			if known && plain && own != "" && e.beyond == "" {
				d.examineProgram(e, c, own, path, dir)
			}
		}
	}
	for _, text := range e.spec.Launch.Texts() {
		for _, s := range text.GetSegments() {
			if _, set := l.Lookup(s.Value); s.Kind == schema.Kind_ENV && !set && s.Fallback == nil {
				d.find("variable", e.Name, "the variable "+s.Value+" is not set", "Set it where your clients start, such as in your shell's profile.")
			} else if s.Kind == schema.Kind_SECRET {
				d.examineSecret(e, l, s)
			}
		}
	}
}

// desktopPath is about all that a program has on PATH when it is started from the desktop, and not from a shell.
const desktopPath = "PATH=/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin:/usr/sbin:/sbin"

func (d *doctor) examineProgram(e *Endpoint, c *client.Client, program string, declared []string, dir string) {
	found, err := d.findProgram(program, declared, dir)
	if err != nil {
		d.find("command", e.Name, program+" is not installed, or not on PATH", err.Error())
	} else if _, err := d.findProgram(program, append([]string{desktopPath}, declared...), dir); err != nil && c.Desktop && runtime.GOOS != "windows" {
		d.find("command", e.Name, fmt.Sprintf("%s is on your shell's PATH, which %s does not have", program, c.Title),
			fmt.Sprintf("Declare it by its whole path, %s, or link it into /usr/local/bin.", found))
	}
}

// findProgram is process.Find, with some variables on top of this process's.
func (d *doctor) findProgram(program string, variables []string, dir string) (string, error) {
	key := fmt.Sprintf("%q %q %q", program, variables, dir)
	if d.programs[key] == nil {
		d.programs[key] = sync.OnceValues(func() (string, error) { return process.Find(program, append(os.Environ(), variables...), dir) })
	}
	return d.programs[key]()
}

func (d *doctor) examineSecret(e *Endpoint, l *launch.Launch, s *schema.Segment) {
	if source, _ := launcher.Source(l.Secrets.Target(s.Value)); source == "bw" || source == "op" {
		if _, err := process.Find(source, os.Environ(), l.Dir); err != nil {
			d.find("command", e.Name, fmt.Sprintf("%s needs %s, which is not installed", s.Value, source), err.Error())
		}
		return
	}
	if _, err := l.Secrets.Resolve(context.Background(), s.Value); s.Fallback == nil || !errors.Is(err, secret.ErrNotFound) {
		d.findError("secret", e.Name, err)
	}
}
