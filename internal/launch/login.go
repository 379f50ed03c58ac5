package launch

import (
	"context"

	"github.com/mcpform/mcpform/internal/login"
	"github.com/mcpform/mcpform/schema"
)

// Logins returns the user's logins.
func (l *Launch) Logins() *login.Logins { return login.Open(l.State, l.Secrets.Store) }

// server resolves where a server with a URL is.
func (r *resolver) server() login.Server {
	spec := r.Launch.Launch
	s := login.Server{URL: r.text("", spec.Url), Headers: map[string]string{}, SSE: spec.Transport == schema.Transport_SSE, Log: r.Log}
	if !r.Unnamed {
		s.Name = r.Name
	}
	for name, text := range spec.Headers {
		s.Headers[name] = r.text(name, text)
	}
	return s
}

// Remote resolves the references of a server with a URL.
func (l *Launch) Remote(ctx context.Context) (login.Server, error) {
	r := &resolver{Launch: l, ctx: ctx}
	server := r.server()
	return server, r.problems.Err()
}

// OAuth resolves the oauth block. Only a new login needs it.
func (l *Launch) OAuth(ctx context.Context) (login.Settings, error) {
	r, o := &resolver{Launch: l, ctx: ctx}, l.Launch.Oauth
	s := login.Settings{ClientID: r.text("", o.GetClientId()), ClientSecret: r.text("client_secret", o.GetClientSecret()), Port: int(o.GetCallbackPort())}
	for _, scope := range o.GetScopes() {
		s.Scopes = append(s.Scopes, r.text("", scope))
	}
	return s, r.problems.Err()
}
