package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/guard"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/listen"
	"github.com/mcpform/mcpform/internal/workspace"
)

// clientSide is where a proxy meets its clients: standard input and output, or with --listen an address.
type clientSide struct {
	*app
	command  *cobra.Command
	options  guard.Options
	limits   workspace.Listening
	listener *guard.Listener
}

func (a *app) clientSide(command *cobra.Command) *clientSide {
	c, flags := &clientSide{app: a, command: command}, command.Flags()
	flags.StringVar(&c.options.Address, "listen", "", "serve streamable HTTP and SSE at `ADDRESS`: HOST:PORT, or a port on loopback")
	flags.BoolVar(&c.options.NoAuth, "no-auth", false, "with --listen on loopback: want no token")
	flags.StringArrayVar(&c.options.Hosts, "allow-host", nil, "with --listen: also answer to the host `NAME`")
	flags.IntVar(&c.limits.MaxServers, "max-servers", listen.DefaultMaxServers, "with --listen: run at most `N` servers at a time")
	periodVar(command, &c.limits.Idle, "idle-timeout", listen.DefaultIdle, "with --listen: stop a server that has had no client for this `TIME`")
	return c
}

// bind takes the address, if there is one. It comes first, so that nothing is started or recorded in vain.
func (c *clientSide) bind() (err error) {
	switch given := c.command.Flags().Changed; {
	case !given("listen") && slices.ContainsFunc([]string{"no-auth", "allow-host", "max-servers", "idle-timeout"}, given):
		return diag.New("--no-auth, --allow-host, --max-servers and --idle-timeout go with --listen", "")
	case !given("listen"):
		return nil
	case c.limits.MaxServers <= 0:
		return diag.New("--max-servers takes a number from 1 up", "")
	}
	c.options.Token = os.Getenv(guard.Variable)
	c.listener, err = guard.Listen(c.options)
	return err
}

func (c *clientSide) serve(ctx context.Context, p *workspace.Proxy) error {
	at := c.listener
	if at == nil {
		return p.Serve(ctx, mcp.NewStream(os.Stdin, os.Stdout, mcp.StreamOptions{}))
	}
	c.note("Listening at %s, and for SSE at %s", bold.of(at.URL+listen.PathStreamable), at.URL+listen.PathSSE)
	switch {
	case at.Made:
		c.note("Clients send the header Authorization: Bearer %s", bold.of(at.Token))
	case at.Token != "":
		c.note("Clients send the token in %s as a bearer token.", guard.Variable)
	default:
		c.note("No token is wanted, so every user and program on this machine can use the server.")
	}
	if !at.Loopback {
		c.note("%s other machines can reach %s, and the token and all traffic travel in clear.", yellow.of("Warning:"), at.Addr())
	}
	c.limits.Failed = func(err error) { c.progress("A server failed: " + err.Error()) }
	return p.Listen(ctx, at, c.limits)
}
