package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// Target is a server to pass traffic to: one with a name here, a command, or a URL.
type Target struct {
	Request
	Name    string
	Command []string
	URL     string
	SSE     bool
	// Headers go with a URL. In their values, ${NAME} is a variable.
	Headers map[string]string
	// Trust is asked about an entry that this user has not accepted yet, and returns nil to go on with it this once.
	Trust func(unseen []engine.Launch) error
}

// Target returns how to reach a target. A name stands for what is declared, applied or not, and else for a client's entry.
func (w *Workspace) Target(t Target) (*Endpoint, error) {
	if t.Name == "" {
		return w.unnamed(t), nil
	}
	for _, c := range w.configurations() {
		if e, err := c.declaredEndpoint(t); e != nil || err != nil {
			return e, err
		}
	}
	endpoints, err := w.Endpoints(t.Request, []string{t.Name}, t.Trust)
	if err != nil {
		return nil, err
	}
	return endpoints[0], endpoints[0].checkNoLoop()
}

func (w *Workspace) declaredEndpoint(t Target) (*Endpoint, error) {
	if !w.found {
		return nil, nil
	}
	survey, desired, err := w.loadAlone(t.Request)
	if err != nil {
		return nil, err
	}
	for _, scope := range schema.Scopes {
		for _, server := range desired.Servers {
			if server.Name != t.Name || server.Scope != scope || server.Launch == nil || len(t.Scopes) > 0 && !slices.Contains(t.Scopes, scope) {
				continue
			}
			endpoints, err := w.declared(survey, desired, []*config.Server{server}, t.Trust)
			if err != nil || endpoints[0] == nil {
				return nil, err
			}
			endpoints[0].declared = server.Launch
			return endpoints[0], endpoints[0].checkNoLoop()
		}
	}
	return nil, nil
}

// checkNoLoop refuses a server that is itself a proxy for its own name.
func (e *Endpoint) checkNoLoop() error {
	if e.spec == nil {
		return nil
	}
	var words []string
	for _, arg := range e.spec.Launch.Args {
		words = append(words, arg.Fill(""))
	}
	own, _, _ := strings.Cut(strings.Join(words, "\x00")+"\x00", "\x00--\x00")
	if words = strings.Split(own, "\x00"); strings.HasPrefix(filepath.Base(e.spec.Launch.Command.Fill("")), "mcpform") && slices.Contains(words, "proxy") && slices.Contains(words, e.Name) {
		return diag.New(fmt.Sprintf("server %q is a proxy for itself", e.Name), "Give the proxy's entry another name, or give the proxy the server's command after --.")
	}
	return nil
}

func (w *Workspace) unnamed(t Target) *Endpoint {
	launch, name := &schema.Launch{Transport: schema.Transport_HTTP, Url: schema.Literal(t.URL), Headers: map[string]*schema.Text{}}, "url"
	if len(t.Command) > 0 {
		launch, name = &schema.Launch{Command: schema.Literal(t.Command[0])}, filepath.Base(t.Command[0])
		for _, arg := range t.Command[1:] {
			launch.Args = append(launch.Args, schema.Literal(arg))
		}
	} else if t.SSE {
		launch.Transport = schema.Transport_SSE
	}
	spelling := client.Builtin().Target(client.Place{Client: "claude-code", Scope: schema.User, Table: []string{"mcpServers"}}).Shape().Spelling
	for header, value := range t.Headers {
		launch.Headers[header] = spelling.Parse(value, "headers", false)
	}
	spec := &launcher.Spec{Name: "proxy-" + name, Scope: schema.User, Launch: launch}
	return &Endpoint{Name: name, Scope: spec.Scope, Transport: launch.Transport.Word(), State: client.Enabled, workspace: w, spec: spec, logPath: w.logPath(spec.Scope, spec.Name)}
}
