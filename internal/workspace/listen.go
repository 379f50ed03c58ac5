package workspace

import (
	"context"
	"time"

	"github.com/mcpform/mcpform/internal/guard"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/listen"
	"github.com/mcpform/mcpform/internal/traffic"
)

// Listening says how many servers a proxy's clients may start, and for how long. Zero is the default of each.
type Listening struct {
	MaxServers int
	Idle       time.Duration
	// Failed, if set, is told why a server did not start or has ended, from any goroutine.
	Failed func(error)
}

// Listen serves clients over HTTP until ctx ends, and returns when their servers are gone.
func (p *Proxy) Listen(ctx context.Context, at *guard.Listener, r Listening) error {
	return listen.New(listen.Options{
		MaxServers: r.MaxServers, Idle: r.Idle,
		Dial: func(sse bool) (mcp.Transport, error) {
			if sse {
				return p.Dial(traffic.SSE)
			}
			return p.Dial(traffic.Streamable)
		},
		Failed: func(err error) error {
			if err = p.Masked(err); r.Failed != nil {
				r.Failed(err)
			}
			return err
		},
	}).Serve(ctx, at, at.Wrap)
}
