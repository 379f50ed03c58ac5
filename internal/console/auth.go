package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mcpform/mcpform/engine/diag"
)

const (
	sessionLife = 12 * time.Hour
	codeLife    = 2 * time.Minute
)

// session is a login, or a one-time code for one.
type session struct {
	life context.Context
	end  context.CancelFunc
}

// logins holds sessions by the digests of their secrets, so that the time of a look-up says nothing.
type logins struct{ cookies, codes sync.Map }

func digestOf(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }

// issue adds a session that lasts for a time, and returns its secret.
func issue(among *sync.Map, lasts time.Duration) (string, *session) {
	secret, s := rand.Text(), &session{}
	s.life, s.end = context.WithTimeout(context.Background(), lasts)
	among.Store(digestOf(secret), s)
	context.AfterFunc(s.life, func() { among.Delete(digestOf(secret)) })
	return secret, s
}

// valid also asks the wall clock, since timers stand still while a machine sleeps.
func (s *session) valid() bool {
	deadline, _ := s.life.Deadline()
	return s.life.Err() == nil && time.Now().Before(deadline.Round(0))
}

// OneTimeLink returns a link that logs in once, and soon. A browser's arguments can be read by others, so they get no token.
func (s *Server) OneTimeLink() string {
	code, _ := issue(&s.logins.codes, codeLife)
	return s.options.Listener.URL + "/#token=" + code
}

// authenticate accepts the token, or else the cookie.
func (s *Server) authenticate(v *visit, r *http.Request) *ErrorReply {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.checkToken(v, token)
	}
	for _, cookie := range r.CookiesNamed(v.cookie) {
		if found, ok := s.logins.cookies.Load(digestOf(cookie.Value)); ok && found.(*session).valid() {
			v.session = found.(*session)
			return nil
		}
	}
	return fail(codeLogin, diag.New("you are not logged in", "Open the link that mcpform ui printed, or send the header Authorization: Bearer TOKEN."))
}

// checkToken does not even look at the token of a client that has guessed too often.
func (s *Server) checkToken(v *visit, token string) *ErrorReply {
	wrong := false
	err := s.limits.attempt(v.client, guessing, func() bool {
		wrong = !s.options.Listener.Accepts(strings.TrimSpace(token))
		return wrong
	})
	if wrong {
		return fail(codeLogin, diag.New("this is not the console's token", "Use the link that mcpform ui printed when it last started, or the value of MCPFORM_TOKEN."))
	}
	return err
}

// Session says who is logged in, to what, and until when.
type Session struct {
	User      string     `json:"user"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty" doc:"A request with the token has none."`
	Version   string     `json:"version"`
	Directory string     `json:"directory" doc:"The configuration's folder."`
	Global    bool       `json:"global"`
}

func (s *Server) describeSession(of *session) Session {
	described := Session{User: s.place.User, Version: s.options.Workspace.Version, Directory: s.place.Shown, Global: s.place.Global}
	if of != nil {
		deadline, _ := of.life.Deadline()
		described.ExpiresAt = new(deadline.UTC().Truncate(time.Second))
	}
	return described
}

// Login is what a login takes.
type Login struct {
	Token string `json:"token" doc:"The token, or the one-time code of a link."`
}

func (s *Server) authRoutes() {
	route(s, "POST /auth/login", "login", "Trade the token for a cookie", s.login, public, func(op *huma.Operation) {
		op.MaxBodyBytes, op.BodyReadTimeout = 16<<10, 5*time.Second
	})
	route(s, "POST /auth/logout", "logout", "End the login", func(ctx context.Context, _ *struct{}) (*struct{}, error) {
		v := visitOf(ctx)
		if v.session != nil {
			v.session.end()
		}
		v.setCookie("", -1)
		return nil, nil
	})
	route(s, "GET /auth/session", "getSession", "Say who is logged in, and until when", func(ctx context.Context, _ *struct{}) (*Reply[Session], error) {
		return reply(s.describeSession(visitOf(ctx).session), nil)
	})
}

func (s *Server) login(ctx context.Context, in *struct{ Body Login }) (*Reply[Session], error) {
	v := visitOf(ctx)
	if code, ok := s.logins.codes.LoadAndDelete(digestOf(in.Body.Token)); !ok || !code.(*session).valid() {
		if err := s.checkToken(v, in.Body.Token); err != nil {
			return nil, err
		}
	}
	secret, made := issue(&s.logins.cookies, sessionLife)
	v.setCookie(secret, int(sessionLife.Seconds()))
	return reply(s.describeSession(made), nil)
}

func (v *visit) setCookie(value string, seconds int) {
	http.SetCookie(v, &http.Cookie{Name: v.cookie, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: v.secure})
}
