package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src data:; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

var errPanic = errors.New("mcpform has a fault here; please report it, with the console's log")

// visit is what is known of one request.
type visit struct {
	http.ResponseWriter
	id string
	// client is the address that limits are counted for, and cookie the name that its login has.
	client, cookie string
	// session is nil for a request with the token.
	session *session
	// secure says that the browser speaks TLS.
	secure bool
	status int
	code   string
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

func (v *visit) WriteHeader(status int) {
	if v.status = status; status == http.StatusTooManyRequests {
		v.Header().Set("Retry-After", "6")
	}
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

// serveHTTP is the only way in: the headers, the checks, and then the page or a route.
func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	// Browsers send a host's cookies to all of its ports.
	_, port, _ := net.SplitHostPort(r.Host)
	v := &visit{ResponseWriter: w, id: rand.Text()[:16], client: clientOf(r), cookie: "mcpform_" + cmp.Or(port, "session")}
	v.secure = r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:") || s.options.BehindProxy && !isLoopback(r.Host)
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), visitKey{}, v))
	defer cancel()
	r = r.WithContext(ctx)
	defer s.finish(v, r, time.Now())
	for _, header := range [...][2]string{
		{"Content-Security-Policy", contentPolicy}, {"X-Content-Type-Options", "nosniff"}, {"X-Frame-Options", "DENY"},
		{"Referrer-Policy", "same-origin"}, {"Cross-Origin-Opener-Policy", "same-origin"}, {"Cross-Origin-Resource-Policy", "same-origin"},
		{"Cache-Control", "no-store"}, {"X-Request-Id", v.id},
	} {
		w.Header().Set(header[0], header[1])
	}
	if why := s.options.Listener.Foreign(r); why != "" {
		refuse(v, r, fail(codeDenied, diag.New(why, "Type the console's address into the browser, or use the link that mcpform ui printed.")))
		return
	}
	if !strings.HasPrefix(r.URL.Path+"/", "/api/") {
		servePage(v, r)
		return
	}
	if err := s.admit(v, r); err != nil {
		refuse(v, r, err)
		return
	}
	if v.session != nil {
		defer context.AfterFunc(v.session.life, cancel)() // A stream ends with its login.
	}
	s.mux.ServeHTTP(v, r)
}

// admit checks a request's login and rate.
func (s *Server) admit(v *visit, r *http.Request) *ErrorReply {
	if r.URL.Path == HealthPath {
		return nil
	}
	if r.URL.Path == loginPath {
		return s.limits.spend(v.client, logging)
	}
	if err := s.authenticate(v, r); err != nil {
		v.Header().Set("WWW-Authenticate", `Bearer realm="mcpform"`)
		return cmp.Or(s.limits.spend(v.client, knocking), err)
	}
	if r.Method == http.MethodGet {
		return s.limits.spend(v.client, reading)
	}
	return s.limits.spend(v.client, writing)
}

// clientOf returns where a request comes from. X-Forwarded-For does not count, since a guesser can send it too.
func clientOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	if net.ParseIP(host).IsLoopback() {
		return "loopback" // One program can take any of its addresses.
	}
	return host
}

func isLoopback(authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// finish survives a route's panic, and logs the request. Queries and bodies may hold secrets, and are left out.
func (s *Server) finish(v *visit, r *http.Request, began time.Time) {
	if recover() != nil {
		s.log.Error("panic", "requestId", v.id, "stack", string(debug.Stack()))
		if v.status == 0 {
			refuse(v, r, fail(codeInternal, errPanic))
		}
	}
	// The page asks again and again, so only changes and failures are worth a line.
	if r.Method == http.MethodGet && v.status < http.StatusBadRequest {
		return
	}
	level := slog.LevelInfo
	if v.status >= http.StatusInternalServerError {
		level = slog.LevelError
	}
	s.log.Log(r.Context(), level, "request", "requestId", v.id, "client", v.client, "method", r.Method, "path", r.URL.Path[:min(len(r.URL.Path), 200)],
		"status", v.status, "code", v.code, "milliseconds", time.Since(began).Milliseconds())
}
