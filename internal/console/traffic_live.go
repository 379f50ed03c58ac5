package console

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
	"github.com/mcpform/mcpform/internal/workspace"
)

const (
	// maxEventText is about how much text of messages one event has.
	maxEventText = 128 << 10
	// messagePace keeps a stream to what a browser can take. A proxy tells how many messages that leaves out.
	messagePace = 250 * time.Microsecond
)

// TrafficRule says which messages are held: those of any of its methods or tools, or all if it has none.
type TrafficRule struct {
	Methods   []string `json:"methods,omitempty" maxItems:"1000" doc:"A name may end in *."`
	Tools     []string `json:"tools,omitempty" maxItems:"1000"`
	Direction string   `json:"direction,omitempty" enum:"client_to_server,server_to_client"`
}

// TrafficProxy is a running proxy, or the launcher of a server that is recorded.
type TrafficProxy struct {
	ID        string       `json:"id"`
	Server    string       `json:"server"`
	PID       int          `json:"pid"`
	Mode      string       `json:"mode" doc:"What it does with messages, in words."`
	Intercept *TrafficRule `json:"intercept,omitempty"`
	Held      int          `json:"held"`
	WatchOnly bool         `json:"watchOnly"`
}

// TrafficUpdate is news of one proxy. The first of a stream has none, and lists those that are running.
type TrafficUpdate struct {
	Running  []TrafficProxy   `json:"running,omitempty"`
	Proxy    *TrafficProxy    `json:"proxy,omitempty"`
	Messages []TrafficMessage `json:"messages,omitempty" doc:"They are new, or have a new state."`
	Missed   int              `json:"missed,omitempty" doc:"How many messages the stream was too slow for. All that are still held are then sent again."`
	Ended    bool             `json:"ended,omitempty"`
}

// TrafficChoice picks proxies.
type TrafficChoice struct {
	Proxies []string `json:"proxies,omitempty" doc:"Their ids, or the names of their servers. Without any it is all."`
}

// TrafficIntercept is a rule for some proxies.
type TrafficIntercept struct {
	TrafficChoice
	TrafficRule
}

// TrafficSteered says what an order has done.
type TrafficSteered struct {
	Proxies   []TrafficProxy `json:"proxies"`
	Forwarded []string       `json:"forwarded" doc:"The ids of the messages that have gone on."`
}

// TrafficEdit is what is to go in the place of a held message.
type TrafficEdit struct {
	Text string `json:"text" doc:"A JSON-RPC message, as text."`
}

// TrafficHeldPath is embedded in the input of a route about a held message.
type TrafficHeldPath struct {
	ID string `path:"id" maxLength:"64" example:"kqz4"`
}

type trafficEditInput struct {
	TrafficHeldPath
	Body TrafficEdit
}

func (s *Server) liveTrafficRoutes() {
	route(s, "GET /traffic/live/proxies", "listProxies", "List the running proxies", with(s, listProxies))
	stream(s, "GET /traffic/live/stream", "watchTraffic", "Follow the proxies and their messages, from the latest on", s.watchTraffic)
	route(s, "POST /traffic/live/intercept", "intercept", "Have proxies hold messages", with(s, interceptTraffic))
	route(s, "POST /traffic/live/passthrough", "passthrough", "Have proxies forward what they hold, and hold no more", with(s, passTraffic))
	route(s, "POST /traffic/live/forward", "forwardAllHeld", "Forward all that is held, in order", with(s, forwardAllHeld))
	route(s, "GET /traffic/live/held", "listHeld", "List the held messages, from the oldest, without their text", with(s, listHeld))
	route(s, "GET /traffic/live/held/{id}", "getHeld", "Show a held message, whole", with(s, getHeld))
	route(s, "POST /traffic/live/held/{id}/forward", "forwardHeld", "Let a held message go on as it is", with(s, settleHeld(control.Client.Forward)))
	route(s, "POST /traffic/live/held/{id}/drop", "dropHeld", "Drop a held message", with(s, settleHeld(control.Client.Drop)))
	route(s, "POST /traffic/live/held/{id}/modify", "modifyHeld", "Send an edit in the place of a held message", with(s, modifyHeld),
		func(op *huma.Operation) { op.MaxBodyBytes = mcp.MaxFrame })
}

func proxyOf(p control.Proxy) TrafficProxy {
	shown := TrafficProxy{ID: p.ID, Server: p.Server, PID: p.PID, Mode: p.Mode(), Held: p.Held, WatchOnly: p.WatchOnly}
	if r := p.Rule; r != nil {
		shown.Intercept = &TrafficRule{r.Methods, r.Tools, string(r.Direction)}
	}
	return shown
}

func proxiesOf(proxies []control.Proxy) []TrafficProxy {
	shown := make([]TrafficProxy, len(proxies))
	for i, p := range proxies {
		shown[i] = proxyOf(p)
	}
	return shown
}

func liveMessage(m control.Message) TrafficMessage {
	return TrafficMessage{
		ID: m.ID, Proxy: m.Proxy, Server: m.Server, Connection: m.Connection, Timestamp: m.Time.UTC(), Direction: string(m.Direction),
		State: string(m.State), Kind: string(m.Kind), Method: m.Method, Tool: m.Tool, CorrelatedID: m.Answers, Elapsed: m.Elapsed,
		Size: m.Size, Summary: m.Summary, Raw: string(m.Raw), Original: string(m.Original),
	}
}

func listProxies(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[TrafficProxy]], error) {
	return list(*in, proxiesOf(w.Control().Proxies()), "id", "server", "mode")
}

func (s *Server) watchTraffic(ctx context.Context, _ *struct{}) (feed[TrafficUpdate], error) {
	w, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	proxies := w.Control()
	return func(ctx context.Context, send func(TrafficUpdate)) error {
		updates := proxies.Watch(ctx)
		send(TrafficUpdate{Running: proxiesOf(proxies.Proxies())})
		for u := range updates {
			proxy := proxyOf(u.Proxy)
			event, size := TrafficUpdate{Proxy: &proxy, Missed: u.Missed, Ended: u.Ended}, 0
			for _, m := range u.Messages {
				if size > maxEventText {
					send(event)
					event, size = TrafficUpdate{Proxy: &proxy}, 0
				}
				event.Messages, size = append(event.Messages, liveMessage(m)), size+len(m.Raw)+len(m.Original)
			}
			send(event)
			select {
			case <-time.After(time.Duration(len(u.Messages)) * messagePace):
			case <-ctx.Done():
			}
		}
		return nil
	}, nil
}

func interceptTraffic(_ context.Context, w *workspace.Workspace, in *struct{ Body TrafficIntercept }) (*Reply[TrafficSteered], error) {
	return steerProxies(w, in.Body.TrafficChoice, &control.Rule{Methods: in.Body.Methods, Tools: in.Body.Tools, Direction: traffic.Direction(in.Body.Direction)})
}

func passTraffic(_ context.Context, w *workspace.Workspace, in *struct{ Body TrafficChoice }) (*Reply[TrafficSteered], error) {
	return steerProxies(w, in.Body, nil)
}

func steerProxies(w *workspace.Workspace, choice TrafficChoice, rule *control.Rule) (*Reply[TrafficSteered], error) {
	proxies, forwarded, err := w.Control(choice.Proxies...).Intercept(rule)
	if err != nil {
		return nil, fail(codeNotFound, err)
	}
	return reply(TrafficSteered{proxiesOf(proxies), append([]string{}, forwarded...)}, nil)
}

func forwardAllHeld(_ context.Context, w *workspace.Workspace, _ *struct{}) (*Reply[TrafficSteered], error) {
	forwarded := w.Control().ForwardAll()
	return reply(TrafficSteered{proxiesOf(w.Control().Proxies()), append([]string{}, forwarded...)}, nil)
}

func listHeld(_ context.Context, w *workspace.Workspace, in *ListQuery) (*Reply[Page[TrafficMessage]], error) {
	var held []TrafficMessage
	for _, m := range w.Control().Held() {
		m.Raw = nil
		held = append(held, liveMessage(m))
	}
	return list(*in, held, "id", "server", "method", "tool", "summary")
}

func getHeld(_ context.Context, w *workspace.Workspace, in *TrafficHeldPath) (*Reply[TrafficMessage], error) {
	m, err := w.Control().Message(in.ID)
	return reply(liveMessage(m), in.failure(err))
}

func settleHeld(order func(control.Client, string) error) func(context.Context, *workspace.Workspace, *TrafficHeldPath) (*struct{}, error) {
	return func(_ context.Context, w *workspace.Workspace, in *TrafficHeldPath) (*struct{}, error) {
		return nil, in.failure(order(w.Control(), in.ID))
	}
}

func modifyHeld(_ context.Context, w *workspace.Workspace, in *trafficEditInput) (*struct{}, error) {
	return nil, in.failure(w.Control().Modify(in.ID, []byte(in.Body.Text)))
}

func (p *TrafficHeldPath) failure(err error) error {
	if control.IsNotHeld(err, p.ID) {
		return fail(codeNotFound, err)
	}
	return err
}
