package http

import (
	"math"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

func oauthBlock() *schema.Attribute {
	return &schema.Attribute{Name: "oauth", Type: schema.Type_BLOCK, Description: "What a login cannot find out from the server.", Attributes: []*schema.Attribute{
		{Name: "client_id", Description: "A client that is registered with the authorisation server."},
		{Name: "client_secret", Description: "Its secret, as secret() or env()."},
		{Name: "scopes", Type: schema.Type_LIST, Description: "The scopes to ask for; by default those that the server names."},
		{Name: "callback_port", Type: schema.Type_NUMBER, Description: "The port of the redirect URI, http://localhost:PORT/callback."},
	}}
}

func addOAuth(s *schema.Server, launch *schema.Launch) (problems []*schema.Problem) {
	if s.Value("oauth") == nil {
		return nil
	}
	report := func(attribute, summary, detail string) {
		problems = append(problems, &schema.Problem{Attribute: attribute, Summary: summary, Detail: detail})
	}
	o := &schema.OAuth{ClientId: s.Value("oauth", "client_id").GetText(), ClientSecret: s.Value("oauth", "client_secret").GetText(), Scopes: s.Value("oauth", "scopes").GetList()}
	if launch.Oauth = o; o.ClientId != nil && o.ClientId.Fill("x") == "" {
		report("oauth.client_id", "client_id is empty", "Leave it out, and a client is registered at the login.")
	}
	if parts := o.ClientSecret.GetSegments(); o.ClientSecret != nil && o.ClientId == nil {
		report("oauth.client_secret", "client_secret needs a client_id", "Add the id of the client that it belongs to.")
	} else if o.ClientSecret != nil && (len(parts) != 1 || parts[0].Kind != schema.Kind_SECRET && parts[0].Kind != schema.Kind_ENV || parts[0].Fallback != nil) {
		report("oauth.client_secret", "client_secret cannot be written out", `Write secret("NAME") or env("NAME"), with no default.`)
	}
	for _, scope := range o.Scopes {
		if word := scope.Fill("x"); word == "" || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			report("oauth.scopes", "a scope is empty, or has a space or another character that none can have", `Give each its own string, as ["read", "write"].`)
		}
	}
	if port := s.Value("oauth", "callback_port"); port != nil {
		if o.CallbackPort = uint32(port.Number); port.Number < 1 || port.Number > math.MaxUint16 || port.Number != math.Trunc(port.Number) {
			report("oauth.callback_port", "callback_port is not a port", "Use a whole number from 1 to 65535.")
		}
	}
	for name := range launch.Headers {
		if strings.EqualFold(name, "Authorization") {
			report("headers", "a server with an Authorization header gets no login", "Remove the header, or the oauth block.")
		}
	}
	return problems
}
