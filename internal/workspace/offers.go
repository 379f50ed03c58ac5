package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/toolpin"
)

// Starting says how declared servers are started.
type Starting struct {
	// Trust is asked about the entries that this user has not accepted yet, and returns nil to go on with them this once.
	Trust   func(unseen []engine.Launch) error
	Timeout time.Duration
}

// offer is what a server tells a model, or why that is not known.
type offer struct {
	*toolpin.Set
	machine *toolpin.Machine
	failed  *visitFailure
}

// since returns how the offer differs from a pin, in the tools that count now.
func (o offer) since(pinned *toolpin.Set) []toolpin.Change {
	return toolpin.Compare(o.machine.Here(pinned.Under(o.Only, nil)), o.Set)
}

// offers starts servers side by side as they are declared, whatever has been applied, and lists their tools.
func (w *Workspace) offers(ctx context.Context, survey *engine.Survey, d *engine.Desired, servers []*config.Server, how Starting) ([]offer, error) {
	endpoints, err := w.declared(survey, d, servers, how.Trust)
	if err != nil {
		return nil, err
	}
	offers := make([]offer, len(servers))
	return offers, sideBySide(ctx, len(servers), func(i int) { offers[i] = w.offer(ctx, servers[i], endpoints[i], how.Timeout) })
}

// declared returns how to start servers as they are declared, once policy and the user allow it. One that reaches no client is nil.
func (w *Workspace) declared(survey *engine.Survey, d *engine.Desired, servers []*config.Server, trust func([]engine.Launch) error) ([]*Endpoint, error) {
	if refusal := survey.Violations(d); len(servers) > 0 && refusal.Failed() {
		refusal.Fail(diag.Position{}, "the policy is violated, so no server has been started", "")
		return nil, refusal.Err()
	}
	var listings []*engine.Listing
	endpoints := make([]*Endpoint, len(servers))
	for i, server := range servers {
		// One client's entry is enough, but it has to be one that mcpform can start.
		if all := w.unlinked(survey.Declared(d, server)); len(all) > 0 {
			endpoints[i] = all[max(0, slices.IndexFunc(all, func(e *Endpoint) bool { return e.beyond == "" }))]
			listings = append(listings, endpoints[i].listings[0])
		}
	}
	w.linkServices(endpoints)
	unseen, err := survey.Unaccepted(listings)
	if err == nil && len(unseen) > 0 {
		err = trust(unseen)
	}
	return endpoints, err
}

func (w *Workspace) offer(ctx context.Context, server *config.Server, e *Endpoint, timeout time.Duration) (o offer) {
	if o.failed = unreachable(ctx, server, e); o.failed != nil {
		return o
	}
	if e.spec != nil {
		e.spec.ToolPins, e.spec.Tools = "", server.Tools
	}
	o.failed = w.visit(ctx, e, timeout, func(ctx context.Context, s *visitor) error {
		tools, err := s.Tools(ctx)
		if err != nil {
			return err
		}
		l, _ := e.launch() // It has just been started.
		if !w.engine.Global {
			l.Secrets.Project = w.engine.Dir
		}
		o.machine = l.Machine(s.mask, server.Launch)
		o.Set, err = toolpin.Offered(s.Instructions, tools, server.Tools, o.machine)
		return err
	})
	if o.failed != nil && server.Launch.Profile != nil {
		o.failed.advice = strings.TrimSpace(o.failed.advice + "\nA gateway needs its profile, and any service, first. " + applyFirst(w, server))
	}
	return o
}

// unreachable says why there is no use in connecting to a server, or returns nil.
func unreachable(ctx context.Context, server *config.Server, e *Endpoint) *visitFailure {
	switch {
	case e == nil:
		return &visitFailure{state: HealthError, reason: "it reaches no client, so it has no entry to start", advice: "List a client that has its scope."}
	case server.Launch.Service == nil:
		return nil
	case e.service == nil:
		return &visitFailure{state: HealthError, reason: "its service is not running", advice: applyFirst(e.workspace, server)}
	}
	// Whatever else may listen on its port must not be taken for it.
	usage, err := e.Usage(ctx)
	if err != nil {
		return explainFailure(err, e.workspace.engine.Masker.Message)
	} else if usage.Running == 0 {
		return &visitFailure{state: HealthError, reason: "its service is not running: its container is " + usage.State, advice: "Run mcpform start " + e.Name + "."}
	}
	return nil
}

// applyFirst is the advice for a server that only an apply can bring up.
func applyFirst(w *Workspace, server *config.Server) string {
	if server.PinTools {
		return fmt.Sprintf("Run %s. Leave pin_tools out until its tools are pinned.", w.Command("apply"))
	}
	return fmt.Sprintf("Run %s.", w.Command("apply"))
}
