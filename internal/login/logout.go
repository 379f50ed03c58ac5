package login

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"
)

// Ended says how a logout went.
type Ended struct {
	// Found says that there was a login, and Revoked that the authorisation server has withdrawn it too.
	Found   bool `json:"found"`
	Revoked bool `json:"revoked"`
	// Problem says why an authorisation server that offers to revoke did not.
	Problem string `json:"problem,omitempty"`
}

// Logout forgets a server's login, and has it revoked where that is offered.
func (l *Logins) Logout(ctx context.Context, s Server) (*Ended, error) {
	unlock, err := l.lock(ctx, s.key())
	if err != nil {
		return nil, err
	}
	defer unlock()
	g, err := l.load(s)
	if err == nil && g != nil {
		err = l.store.SetLogin(s.key(), nil)
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(l.mark(s.key())) // Alone, it gives no token.
	ended := &Ended{Found: g != nil}
	if g == nil || g.RevokeURL == "" {
		return ended, nil
	}
	address, _ := url.Parse(s.URL) // It has had a login.
	// Revoking a refresh token ends the whole login, and many servers cannot revoke an access token.
	err = g.revoke(ctx, guard{address}, "refresh_token", g.Refresh)
	if second := g.revoke(ctx, guard{address}, "access_token", g.Access); g.Refresh == "" {
		err = second
	}
	if ended.Revoked = err == nil; err != nil {
		ended.Problem = s.Log.Mask(cause(err))
	}
	return ended, nil
}

// revoke withdraws one token (RFC 7009).
func (g *grant) revoke(ctx context.Context, web guard, kind, token string) error {
	if token == "" {
		return nil
	}
	form := url.Values{"token": {token}, "token_type_hint": {kind}}
	if g.Style == oauth2.AuthStyleInParams {
		if form.Set("client_id", g.ClientID); g.ClientSecret != "" {
			form.Set("client_secret", g.ClientSecret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); g.Style == oauth2.AuthStyleInHeader {
		request.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	response, err := web.client().Do(request)
	if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}
