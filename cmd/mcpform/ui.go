package main

import (
	"errors"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/console"
	"github.com/mcpform/mcpform/internal/guard"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) uiCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ui",
		Short: "Open the console: a web page and a REST API",
		Long: `Serve the console for this configuration, and open it in the browser. Whoever has its token can run any
command as you. The token is MCPFORM_TOKEN, or else is made at the start, and is part of the printed link.`,
		Example: `  mcpform ui
  mcpform ui --listen 0.0.0.0:6280 --tls-cert cert.pem --tls-key key.pem --no-open`,
		Args: takes(0, 0),
	}
	var at console.Listening
	flags := command.Flags()
	flags.StringVar(&at.Address, "listen", "", "listen at `ADDRESS`: HOST:PORT, or a port on loopback (default "+console.DefaultPort+", or any free one)")
	noOpen := noOpenFlag(command)
	flags.StringVar(&at.Certificate, "tls-cert", "", "serve HTTPS with the certificate in `FILE`")
	flags.StringVar(&at.Key, "tls-key", "", "the certificate's key is in `FILE`")
	flags.BoolVar(&at.BehindProxy, "behind-proxy", false, "listen off loopback without TLS, since a proxy in front provides it")
	flags.StringArrayVar(&at.Hosts, "allow-host", nil, "also answer to the host `NAME`")
	health := flags.Bool("health", false, "only ask whether the console at --listen is ready")
	openAPI := flags.Bool("openapi", false, "only print the API's OpenAPI document")
	command.RunE = func(*cobra.Command, []string) error {
		if (at.Certificate == "") != (at.Key == "") {
			return errors.New("--tls-cert and --tls-key go together")
		}
		a.started = true
		switch {
		case *health:
			return at.Check(command.Context())
		case *openAPI:
			document, err := console.OpenAPI(version)
			if err == nil {
				a.out.standard(document)
			}
			return err
		}
		return a.serveConsole(at, !*noOpen)
	}
	return command
}

func (a *app) serveConsole(at console.Listening, browse bool) error {
	ctx, stop := untilInterrupted()
	defer stop()
	deferCollection(false)
	at.Token = os.Getenv(guard.Variable)
	_ = os.Unsetenv(guard.Variable) // Or the servers that the console starts would have it.
	at.Certificate, at.Key = a.optionalPath(at.Certificate), a.optionalPath(at.Key)
	listener, err := at.Listen()
	if err != nil {
		return err
	}
	server, err := console.New(console.Options{
		Listener: listener, BehindProxy: at.BehindProxy, Log: os.Stderr,
		Workspace: workspace.Options{Start: a.start, Global: a.global, Version: version, Providers: []string{providersArgument}},
	})
	if err != nil {
		return err
	}
	if listener.Made {
		a.out.line("The console is at %s", bold.of(listener.URL+"/#token="+url.QueryEscape(listener.Token)))
		a.out.line("Whoever has this link can run any command as you. Press Ctrl-C to stop.")
	} else {
		a.out.line("The console is at %s", bold.of(listener.URL+"/"))
		a.out.line("Log in with the token in %s. Press Ctrl-C to stop.", guard.Variable)
	}
	_ = a.out.Flush()
	if browse {
		a.browse(server.OneTimeLink())
	}
	return server.Serve(ctx)
}

func (a *app) optionalPath(path string) string {
	if path == "" {
		return ""
	}
	return a.path(path)
}
