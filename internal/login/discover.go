package login

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp/remote"
)

// authority is where, and for what, to ask for a token.
type authority struct {
	*oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// challenge returns the parameters of a response's Bearer challenge.
func challenge(response *http.Response) map[string]string {
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // The well-known addresses remain.
	for _, c := range all {
		if c.Scheme == "bearer" {
			return c.Params
		}
	}
	return nil
}

// knock asks the server for something harmless, without a token.
func (g guard) knock(ctx context.Context, s Server) (*http.Response, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	if s.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, value := range s.Headers {
		request.Header.Set(name, strings.TrimSpace(value))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return g.client().Do(request)
}

// discover finds a server's authorisation server.
func (g guard) discover(ctx context.Context, s Server) (*authority, error) {
	response, err := g.knock(ctx, s)
	if err != nil {
		return nil, diag.New("cannot reach the server at "+g.server.Host+": "+cause(err), "Check its URL.")
	}
	_ = response.Body.Close()
	asked, origin := challenge(response), g.server.Scheme+"://"+g.server.Host
	described, err := g.describe(ctx, asked["resource_metadata"], origin)
	if err != nil {
		return nil, diag.New("the server's metadata cannot be used: "+cause(err), "Check its URL, or tell those who run it.")
	}
	// Under revision 2025-03-26 a server is its own authorisation server, and may have no metadata at all.
	legacy := described == nil
	if legacy {
		described = &oauthex.ProtectedResourceMetadata{Resource: origin + g.server.EscapedPath(), AuthorizationServers: []string{origin}}
	}
	a := &authority{resource: described.Resource, scopes: strings.Fields(asked["scope"])}
	if len(a.scopes) == 0 {
		a.scopes = described.ScopesSupported
	}
	issuer := described.AuthorizationServers[0]
	switch a.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, issuer, g.client()); {
	case legacy && a.AuthServerMeta == nil && response.StatusCode != http.StatusUnauthorized:
		return nil, diag.New(fmt.Sprintf("the server asks for no login, and offers none (HTTP %d)", response.StatusCode), "If it should, check its URL.")
	case err != nil:
		return nil, diag.New("the authorisation server's metadata cannot be used: "+cause(err), "Tell those who run the server.")
	case a.AuthServerMeta == nil && legacy:
		a.AuthServerMeta = &oauthex.AuthServerMeta{Issuer: origin, AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token", RegistrationEndpoint: origin + "/register"}
	case a.AuthServerMeta == nil:
		return nil, diag.New(fmt.Sprintf("the authorisation server %.200q publishes no metadata", issuer), "Tell those who run the server.")
	case !slices.Contains(a.CodeChallengeMethodsSupported, "S256"):
		return nil, diag.New("the authorisation server does not offer PKCE with S256", "MCP allows no login without it. Tell those who run the server.")
	}
	for _, endpoint := range []string{a.AuthorizationEndpoint, a.TokenEndpoint} {
		u, err := url.Parse(endpoint)
		if err == nil {
			err = g.check(u)
		}
		if err != nil {
			return nil, diag.New("the authorisation server's metadata cannot be used: "+cause(err), "Tell those who run the server.")
		}
	}
	return a, nil
}

// describe returns the server's protected-resource metadata, or nil if it has none. The SDK's function for that cannot tell
// metadata that is missing from metadata that is wrong, nor take a resource that is a parent of the URL, as many servers name.
func (g guard) describe(ctx context.Context, named, origin string) (*oauthex.ProtectedResourceMetadata, error) {
	known := origin + "/.well-known/oauth-protected-resource"
	for _, address := range union([]string{named, known + strings.TrimSuffix(g.server.EscapedPath(), "/"), known}) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		response, err := g.client().Do(request)
		if err != nil {
			return nil, err
		}
		var m oauthex.ProtectedResourceMetadata
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&m)
		switch _ = response.Body.Close(); {
		case err != nil || response.StatusCode != http.StatusOK || m.Resource == "":
		case !covers(m.Resource, g.server):
			return nil, fmt.Errorf("it is about another resource, %.200q", m.Resource)
		case len(m.AuthorizationServers) == 0:
			return nil, errors.New("it names no authorisation server")
		default:
			return &m, nil
		}
	}
	if named != "" {
		return nil, errors.New("it is not where the server says")
	}
	return nil, nil
}

// covers reports whether a resource is a server's URL, or a parent of it on the same origin.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && remote.SameOrigin(u, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}
