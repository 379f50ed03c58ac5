package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/workspace"
	"github.com/mcpform/mcpform/schema"
)

// GatewayOverview is the state of Docker MCP Gateway, which runs once for each gateway block.
type GatewayOverview struct {
	Status      string         `json:"status" enum:"running,stopped" doc:"It is running if any gateway is."`
	Gateways    []GatewayState `json:"gateways"`
	Diagnostics diag.List      `json:"diagnostics,omitempty" doc:"Mistakes in the configuration. What it has applied is still listed."`
}

// GatewayState is one gateway. It never holds the token.
type GatewayState struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Scope     schema.Scope `json:"scope"`
	Status    string       `json:"status" enum:"running,stopped"`
	Applied   bool         `json:"applied" doc:"One that is only declared cannot be started."`
	Global    bool         `json:"global" doc:"It is the global configuration's."`
	Profile   string       `json:"profile"`
	Servers   []string     `json:"servers"`
	Port      int          `json:"port"`
	URL       string       `json:"url,omitempty"`
	TokenFile string       `json:"tokenFile,omitempty" doc:"The file with the bearer token that the URL takes."`
}

// GatewayChoice names a gateway.
type GatewayChoice struct {
	ID string `json:"id,omitempty" doc:"SCOPE:NAME. It may be left out if there is only one gateway."`
}

type gatewayInput struct{ Body *GatewayChoice }

func (s *Server) gatewayRoutes() {
	route(s, "GET /gateway", "getGateway", "Show the gateways' state", with(s, func(_ context.Context, w *workspace.Workspace, _ *struct{}) (*Reply[GatewayOverview], error) {
		return reply(describeGateways(w))
	}))
	route(s, "POST /gateway/start", "startGateway", "Start a gateway as it was applied", s.operateGateway(workspace.Start, "Starting"))
	route(s, "POST /gateway/stop", "stopGateway", "Stop a gateway", s.operateGateway(workspace.Stop, "Stopping"))
}

func describeGateways(w *workspace.Workspace) (GatewayOverview, error) {
	gateways, diags, err := w.Gateways()
	out := GatewayOverview{"stopped", []GatewayState{}, diags}
	for _, g := range gateways {
		state := GatewayState{serverID(g.Scope, g.Name), g.Name, g.Scope, "stopped", g.Applied, g.Global, g.Profile, g.Servers, int(g.Port), g.URL, g.TokenFile}
		if g.Running {
			state.Status, out.Status = "running", "running"
		}
		out.Gateways = append(out.Gateways, state)
	}
	return out, err
}

// chooseGateway returns the applied gateway with an id, or for "" the only one.
func chooseGateway(w *workspace.Workspace, id string) (g GatewayState, err error) {
	all, err := describeGateways(w)
	var ids []string
	for _, g := range all.Gateways {
		ids = append(ids, g.ID)
	}
	if id == "" && len(ids) == 1 {
		id = ids[0]
	}
	switch i := slices.Index(ids, id); {
	case err != nil:
		return g, err
	case i < 0 && all.Diagnostics != nil:
		return g, all.Diagnostics
	case len(ids) == 0:
		return g, fail(codeNotFound, diag.New("no gateway is declared", `Add a server "gateway" block, run mcpform lock, and apply.`))
	case id == "":
		return g, diag.New("there are several gateways, so the request needs an id", diag.Suggest("", ids))
	case i < 0:
		return g, fail(codeNotFound, diag.New(fmt.Sprintf("there is no gateway %.100q", id), diag.Suggest(id, ids)))
	case !all.Gateways[i].Applied:
		return g, fail(codeConflict, diag.New(fmt.Sprintf("gateway %q has not been applied", id), "Apply the plan first."))
	default:
		return all.Gateways[i], nil
	}
}

func (s *Server) operateGateway(operation workspace.Operation, doing string) func(context.Context, *gatewayInput) (*Started, error) {
	return with(s, func(ctx context.Context, w *workspace.Workspace, in *gatewayInput) (*Started, error) {
		if in.Body == nil {
			in.Body = &GatewayChoice{}
		}
		g, err := chooseGateway(w, in.Body.ID)
		if err != nil {
			return nil, err
		}
		t := task{kind: "gateway", target: "gateway", id: g.ID, message: doing + " gateway " + g.Name, estimate: 3 * time.Second}
		return s.start(ctx, t, func(_ context.Context, w *workspace.Workspace, _ *job) (any, error) {
			if _, err := w.Operate(operation, g.Name, []schema.Scope{g.Scope}); err != nil {
				return nil, err
			}
			return chooseGateway(w, g.ID)
		})
	})
}
