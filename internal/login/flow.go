package login

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/mcpform/mcpform/engine/diag"
)

// Settings is an oauth block. All of it is optional.
type Settings struct {
	ClientID, ClientSecret string
	Scopes                 []string
	Port                   int
}

// Login has the user authorise mcpform, and stores the tokens. visit is given the http(s) address that the user has to open.
func (l *Logins) Login(ctx context.Context, s Server, settings Settings, visit func(address string)) (*Info, error) {
	address, err := s.address()
	if err != nil {
		return nil, err
	}
	earlier, err := l.load(s) // A store that does not open shows before the user has done anything.
	if err != nil {
		return nil, err
	}
	earlier, web := cmp.Or(earlier, &grant{}), guard{address}
	a, err := web.discover(ctx, s)
	if err != nil {
		return nil, err
	}
	if settings.ClientID != "" && settings.ClientID == earlier.ClientID && a.Issuer != earlier.Issuer {
		return nil, diag.New(fmt.Sprintf("the server now names the authorisation server %.200q, and its client belongs to %.200q", a.Issuer, earlier.Issuer),
			"If that is expected, run "+s.command("logout")+" first.")
	}
	back, err := listen(settings.Port, rand.Text())
	if err != nil {
		return nil, err
	}
	defer back.close()
	g := &grant{
		Info:     Info{Shown: s.Log.Mask(s.URL), Servers: union(earlier.Servers, []string{s.Name}), Issuer: a.Issuer, Scopes: a.choose(settings.Scopes, earlier)},
		Resource: a.resource, TokenURL: a.TokenEndpoint, RevokeURL: a.RevocationEndpoint, ClientID: settings.ClientID, ClientSecret: settings.ClientSecret,
	}
	methods := a.TokenEndpointAuthMethodsSupported
	if g.ClientID == "" {
		client, err := a.register(ctx, web, back.uri, g.Scopes)
		if err != nil {
			return nil, err
		}
		if g.ClientID, g.ClientSecret = client.ClientID, client.ClientSecret; client.TokenEndpointAuthMethod != "" {
			methods = []string{client.TokenEndpointAuthMethod}
		}
	}
	if slices.Equal(methods, []string{"none"}) {
		g.ClientSecret = ""
	}
	if g.Style = oauth2.AuthStyleInHeader; g.ClientSecret == "" || slices.Contains(methods, "client_secret_post") {
		g.Style = oauth2.AuthStyleInParams
	}
	config := &oauth2.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, RedirectURL: back.uri, Scopes: g.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationEndpoint, TokenURL: g.TokenURL, AuthStyle: g.Style},
	}
	verifier, resource := oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", g.Resource)
	visit(config.AuthCodeURL(back.state, oauth2.S256ChallengeOption(verifier), resource))
	var answer url.Values
	select {
	case answer = <-back.answer:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := a.check(answer); err != nil {
		return nil, err
	}
	g.hideIn(s.Log, answer.Get("code"), verifier)
	token, err := config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, web.client()), answer.Get("code"), oauth2.VerifierOption(verifier), resource)
	if err != nil {
		return nil, diag.New("the authorisation server gave no token: "+cause(err), "If the server has an oauth block, check its client_id and client_secret.")
	}
	if err := g.take(token); err != nil {
		return nil, err
	}
	unlock, err := l.lock(ctx, s.key())
	if err != nil {
		return nil, err
	}
	defer unlock()
	return &g.Info, l.save(s, g)
}

// choose returns the scopes to ask for. Those that are declared are a limit, which the server cannot raise.
func (a *authority) choose(declared []string, earlier *grant) []string {
	scopes := declared
	if len(scopes) == 0 {
		if scopes = a.scopes; earlier.Issuer == a.Issuer && len(earlier.Wanted) > 0 {
			scopes = union(earlier.Scopes, earlier.Wanted, scopes)
		}
	}
	if len(scopes) > 0 && slices.Contains(a.ScopesSupported, "offline_access") {
		scopes = union(scopes, []string{"offline_access"})
	}
	return scopes
}

// register has the authorisation server make a client.
func (a *authority) register(ctx context.Context, web guard, redirect string, scopes []string) (*oauthex.ClientRegistrationResponse, error) {
	const advice = "Register a client there, and give the server an oauth block with its client_id. If it takes an API key instead, declare a header."
	if a.RegistrationEndpoint == "" {
		return nil, diag.New("the authorisation server does not register clients by itself", advice)
	}
	wanted := &oauthex.ClientRegistrationMetadata{
		ClientName: "mcpform", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(scopes, " "),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}
	for _, method := range []string{"client_secret_basic", "client_secret_post", "none"} {
		if len(a.TokenEndpointAuthMethodsSupported) == 0 || slices.Contains(a.TokenEndpointAuthMethodsSupported, method) {
			wanted.TokenEndpointAuthMethod = method
		}
	}
	client, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, wanted, web.client())
	if err == nil {
		return client, nil
	}
	why := "it gave no usable answer" // The SDK's other errors quote the body, which may hold a secret.
	if e, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
		why = refusal(e.ErrorCode, e.ErrorDescription)
	} else if e, ok := errors.AsType[*url.Error](err); ok {
		why = cause(e)
	}
	return nil, diag.New("the authorisation server did not register a client: "+why, advice)
}

// check refuses an answer that has no code, or that another authorisation server has given (RFC 9207).
func (a *authority) check(answer url.Values) error {
	switch {
	case (answer.Has("iss") || a.AuthorizationResponseIssParameterSupported) && answer.Get("iss") != a.Issuer:
		return diag.New(fmt.Sprintf("the browser came back from the issuer %.200q, and not from %.200q", answer.Get("iss"), a.Issuer), "Its answer was not used.")
	case answer.Has("error"):
		return diag.New("the login was refused: "+refusal(answer.Get("error"), answer.Get("error_description")), "")
	case answer.Get("code") == "":
		return diag.New("the browser came back without a code", "Try again.")
	}
	return nil
}
