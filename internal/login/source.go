package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/remote"
)

const (
	// settleTime is how long a process that is ending waits for its refresh, whose answer has the only valid refresh token.
	settleTime = 3 * time.Second
	// shortestToken is the length below which a token could be an ordinary part of a frame.
	shortestToken = 12
	// keptTokens is how many of the latest access tokens are looked for in frames.
	keptTokens = 4
)

// source gives the tokens of one server.
type source struct {
	logins   *Logins
	server   Server
	web      guard
	accepted func() error

	// given holds the latest access tokens, the newest first.
	given atomic.Pointer[[]string]
	// spelled holds the forms in which a server may repeat them.
	spelled atomic.Pointer[[][]byte]
	// renewing is full from the start of a refresh until it is stored.
	renewing chan struct{}

	mu sync.Mutex
	// grant is the login as of the mark seen.
	grant *grant
	seen  os.FileInfo
}

// Source returns the login of a server, or nil if it cannot have one. It reads nothing yet, and opens the
// store only if there is a login for this URL. accepted, if not nil, is asked before that.
func (l *Logins) Source(server Server, accepted func() error) remote.Login {
	address, err := server.address()
	if err != nil {
		return nil
	}
	s := &source{logins: l, server: server, web: guard{address}, accepted: accepted, renewing: make(chan struct{}, 1)}
	s.given.Store(&[]string{""})
	s.spelled.Store(new([][]byte))
	return s
}

// Token implements remote.Login.
func (s *source) Token(ctx context.Context, refused string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mark, err := os.Stat(s.logins.mark(s.server.key()))
	if err != nil {
		s.grant, s.seen = nil, nil
		return "", nil
	}
	if s.accepted != nil {
		if err := s.accepted(); err != nil {
			return "", s.failure(mcp.CodeNeedsLogin, err)
		}
		s.accepted = nil
	}
	if err := s.read(mark); err != nil {
		return "", s.failure(mcp.CodeUnavailable, err)
	}
	if s.stale(refused) {
		if err := s.renew(ctx, refused); err != nil {
			return "", err
		}
	}
	if s.grant == nil {
		return "", nil
	}
	if given := *s.given.Load(); given[0] != s.grant.Access {
		given = append([]string{s.grant.Access}, given[:min(len(given), keptTokens-1)]...)
		s.spelled.Store(new(spell(given)))
		s.given.Store(&given)
	}
	return s.grant.Access, nil
}

// read loads the login, unless its mark is the one seen. A nil mark loads it in any case.
func (s *source) read(mark os.FileInfo) error {
	if mark != nil && s.seen != nil && os.SameFile(mark, s.seen) && mark.ModTime().Equal(s.seen.ModTime()) {
		return nil
	}
	g, err := s.logins.load(s.server)
	if err == nil {
		s.grant, s.seen = g, mark
	}
	return err
}

// stale reports whether there is a reason to refresh, and the means.
func (s *source) stale(refused string) bool {
	return s.grant != nil && s.grant.Refresh != "" && (s.grant.due() || s.grant.Access == refused)
}

// renew refreshes the login, unless another process has done so meanwhile.
func (s *source) renew(ctx context.Context, refused string) error {
	unlock, err := s.logins.lock(ctx, s.server.key())
	if err == nil {
		defer unlock()
		err = s.read(nil)
	}
	if err != nil {
		return s.failure(mcp.CodeUnavailable, err)
	}
	s.renewing <- struct{}{}
	defer func() { <-s.renewing }()
	if !s.stale(refused) || ctx.Err() != nil {
		return ctx.Err()
	}
	g := s.grant
	// Only this one of x/oauth2's requests can carry the resource.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.Style,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "resource": {g.Resource}},
	}
	token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, s.web.client()))
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, e.ErrorCode) {
		g.Refresh = ""
		_ = s.logins.save(s.server, g) // At worst it is tried again.
		return s.failure(mcp.CodeNeedsLogin, diag.New("the login has ended ("+e.ErrorCode+")", "Run "+s.server.command("login")+"."))
	}
	if err == nil {
		err = g.take(token)
	}
	if err != nil {
		return s.failure(mcp.CodeUnavailable, diag.New("the login cannot be renewed: "+cause(err), "If that lasts, run "+s.server.command("login")+"."))
	}
	if err := s.logins.save(s.server, g); err != nil {
		s.server.Log.Printf("the renewed login cannot be stored: %v", err)
	}
	s.seen, _ = os.Stat(s.logins.mark(s.server.key()))
	return nil
}

func (s *source) failure(code int, err error) error {
	var diags diag.List
	diags.Add(err)
	return &remote.LoginError{Code: code, Message: s.server.Log.Mask(strings.TrimSpace(diags[0].Summary + ". " + diags[0].Detail))}
}

// Last implements remote.Login.
func (s *source) Last() string { return (*s.given.Load())[0] }

// Refused implements remote.Login. It notes scopes that are lacking, for the next login to ask for.
func (s *source) Refused(response *http.Response, status string) string {
	asked, run := challenge(response), s.server.command("login")
	switch {
	case response.Request.Header.Get("Authorization") == "":
		return fmt.Sprintf("the server wants a login or other credentials (%s). Run %s, or check its headers.", status, run)
	case asked["error"] != "insufficient_scope":
		return fmt.Sprintf("the server refused the login (%s). Run %s.", status, run)
	}
	if unlock, err := s.logins.lock(response.Request.Context(), s.server.key()); err == nil {
		defer unlock()
		if g, err := s.logins.load(s.server); err == nil && g != nil && len(asked["scope"]) < 1<<12 {
			g.Wanted = strings.Fields(asked["scope"])
			_ = s.logins.save(s.server, g) // The message names them too.
		}
	}
	return s.server.Log.Mask(fmt.Sprintf("the server wants the scopes %.300q, which the login lacks (%s). Run %s; if the server declares scopes, add them first.", asked["scope"], status, run))
}

// Mask implements remote.Login.
func (s *source) Mask(frame []byte) []byte {
	for _, form := range *s.spelled.Load() {
		if bytes.Contains(frame, form) {
			frame = bytes.ReplaceAll(frame, form, []byte("***"))
		}
	}
	return frame
}

// spell returns the spellings of some tokens, each once.
func spell(tokens []string) (forms [][]byte) {
	seen := map[string]bool{}
	for _, token := range tokens {
		for _, form := range logfile.Spellings(token) {
			if len(token) >= shortestToken && !seen[form] {
				seen[form], forms = true, append(forms, []byte(form))
			}
		}
	}
	return forms
}

// Settle implements remote.Login.
func (s *source) Settle() {
	select {
	case s.renewing <- struct{}{}:
		<-s.renewing
	case <-time.After(settleTime):
	}
}
