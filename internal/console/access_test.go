package console

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

// wantProblem checks the form of an error, and returns it.
func wantProblem(t *testing.T, response *http.Response, want code) Problem {
	t.Helper()
	var got ErrorReply
	must(t, json.NewDecoder(response.Body).Decode(&got))
	p := got.Problem
	if response.StatusCode != want.status || p.Code != want.name || p.Message == "" || p.Timestamp.IsZero() || p.RequestID != response.Header.Get("X-Request-Id") {
		t.Fatalf("%s %s: got %d %+v, want %v", response.Request.Method, response.Request.URL.Path, response.StatusCode, p, want)
	}
	return p
}

func wantStatus(t *testing.T, response *http.Response, want int) *http.Response {
	t.Helper()
	if response.StatusCode != want {
		t.Fatalf("%s %s: got %d, want %d", response.Request.Method, response.Request.URL.Path, response.StatusCode, want)
	}
	return response
}

// logIn returns the value of a Cookie header.
func (c *testConsole) logIn(token string) string {
	c.t.Helper()
	cookie := wantStatus(c.t, c.send("POST "+loginPath, Login{token}), http.StatusOK).Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.MaxAge <= 0 || cookie.Value == token {
		c.t.Fatalf("the cookie is %v", cookie)
	}
	return cookie.Name + "=" + cookie.Value
}

func TestEveryRouteWantsALogin(t *testing.T) {
	c := startConsole(t, nil)
	var document struct{ Paths map[string]map[string]any }
	c.call("GET /openapi.json", nil, http.StatusOK, &document)
	if document.Paths[prefix+"/jobs/{id}"]["delete"] == nil {
		t.Fatalf("the document has only %v", document.Paths)
	}
	ended := c.logIn(testToken)
	wantStatus(t, c.send("POST /api/v1/auth/logout", nil, "Cookie", ended), http.StatusNoContent)
	parameter := regexp.MustCompile(`\{[^}]*\}`)
	for path, methods := range document.Paths {
		for method := range methods {
			pattern := strings.ToUpper(method) + " " + parameter.ReplaceAllString(path, "project:x")
			wantProblem(t, c.send(pattern, "{}", "Authorization", "Bearer "+testToken, "Host", "evil.example"), codeDenied)
			wantProblem(t, c.send(pattern, "{}", "Authorization", "Bearer "+testToken, "Origin", "http://evil.example"), codeDenied)
			wantProblem(t, c.send(pattern, "{}", "Authorization", "Bearer "+testToken, "Origin", "http://127.0.0.1:1"), codeDenied)
			if pattern != "GET "+HealthPath && pattern != "POST "+loginPath {
				wantProblem(t, c.send(pattern, "{}"), codeLogin)
				wantProblem(t, c.send(pattern, "{}", "Cookie", ended), codeLogin)
			}
		}
	}
	for _, path := range []string{"/api/health/../v1/jobs", "/api/v1/auth/login/../../jobs", "/api/v1/%6aobs", "/%61pi/v1/jobs", "/api/v1/nothing"} {
		wantProblem(t, c.send("GET "+path, nil), codeLogin)
	}
	wantStatus(t, c.send("GET "+HealthPath, nil), http.StatusOK)
}

func TestLogins(t *testing.T) {
	c := startConsole(t, nil)
	_, code, _ := strings.Cut(c.OneTimeLink(), "#token=")
	wantProblem(t, c.send("GET /api/v1/jobs", nil, "Authorization", "Bearer "+code), codeLogin)
	cookie := c.logIn(code)
	wantProblem(t, c.send("POST "+loginPath, Login{code}), codeLogin)

	other := c.another()
	theirs := other.logIn(testToken)
	if name, _, _ := strings.Cut(cookie, "="); strings.HasPrefix(theirs, name+"=") {
		t.Errorf("two consoles have the cookie %s", name)
	}
	wantProblem(t, other.send("GET /api/v1/jobs", nil, "Cookie", cookie), codeLogin)
	var who Session
	must(t, json.NewDecoder(c.send("GET /api/v1/auth/session", nil, "Cookie", theirs+"; "+cookie).Body).Decode(&who))
	if who.Directory != "~/project" || who.ExpiresAt == nil || time.Until(*who.ExpiresAt) < time.Hour {
		t.Errorf("the session is %+v", who)
	}

	name, _, _ := strings.Cut(cookie, "=")
	old, _ := issue(&c.logins.cookies, -time.Second)
	wantProblem(t, c.send("GET /api/v1/jobs", nil, "Cookie", name+"="+old), codeLogin)
}

func TestWrongTokensAreSlowedDown(t *testing.T) {
	c := startConsole(t, nil)
	cookie := c.logIn(testToken)
	for range guessing.burst / 2 {
		wantProblem(t, c.send("POST "+loginPath, Login{"a-wrong-guess"}), codeLogin)
		wantProblem(t, c.send("GET /api/v1/jobs?q=a-wrong-guess", nil, "Authorization", "Bearer a-wrong-guess"), codeLogin)
	}
	response := c.send("POST "+loginPath, Login{testToken}, "X-Forwarded-For", "192.0.2.1")
	problem := wantProblem(t, response, codeRateLimit)
	if response.Header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	wantStatus(t, c.send("GET /api/v1/jobs", nil, "Cookie", cookie), http.StatusOK)
	if logged := c.logged.String(); !strings.Contains(logged, `"requestId":"`+problem.RequestID) || strings.Contains(logged, "a-wrong-guess") || strings.Contains(logged, testToken) {
		t.Errorf("the log is %s", logged)
	}
}

func TestLimits(t *testing.T) {
	c := startConsole(t, nil)
	wantProblem(t, c.send("POST "+loginPath, Login{strings.Repeat("x", 20<<10)}), codeValidation)
	if p := wantProblem(t, c.send("POST "+loginPath, `{"tokn": "hunter2-hunter2"}`), codeValidation); strings.Contains(p.Message, "hunter2") {
		t.Errorf("the value is echoed: %s", p.Message)
	}
	for c.limits.spend("loopback", writing) == nil {
		continue
	}
	for range writing.burst {
		if c.send("DELETE /api/v1/jobs/x", nil, "Authorization", "Bearer "+testToken).StatusCode == http.StatusTooManyRequests {
			c.call("GET /jobs", nil, http.StatusOK, nil)
			return
		}
	}
	t.Error("changes have no limit")
}

func TestPage(t *testing.T) {
	c := startConsole(t, nil)
	response := wantStatus(t, c.send("GET /favicon.svg", nil), http.StatusOK)
	text, err := io.ReadAll(response.Body)
	must(t, err)
	if !response.Uncompressed || !strings.HasPrefix(string(text), "<svg") || response.Header.Get("Content-Security-Policy") != contentPolicy {
		t.Errorf("got %v and %s", response.Header, text)
	}
	wantStatus(t, c.send("GET /favicon.svg", nil, "If-None-Match", response.Header.Get("ETag")), http.StatusNotModified)
	wantProblem(t, c.send("GET /assets/gone.js", nil), codeNotFound)
	wantProblem(t, c.send("GET /", nil, "Host", "evil.example"), codeDenied)
	if !isAsset("dist/index.html") {
		t.Skip("the page is not built")
	}
	if kind := wantStatus(t, c.send("GET /servers/project:a.b", nil), http.StatusOK).Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/html") {
		t.Errorf("a path of the page has the type %s", kind)
	}
}

func TestStreamEndsWithItsLogin(t *testing.T) {
	c := startConsole(t, nil)
	stream(c.Server, "GET /ticks", "ticks", "", func(context.Context, *struct{}) (feed[string], error) {
		return func(ctx context.Context, send func(string)) error {
			send("two\nlines")
			<-ctx.Done()
			return ctx.Err()
		}, nil
	})
	cookie := c.logIn(testToken)
	lines := bufio.NewScanner(c.send("GET /api/v1/ticks", nil, "Cookie", cookie).Body)
	for lines.Text() != `data: "two\nlines"` {
		if !lines.Scan() {
			t.Fatal("the event did not come")
		}
	}
	c.send("POST /api/v1/auth/logout", nil, "Cookie", cookie)
	for lines.Scan() {
		if lines.Text() != "" {
			t.Fatalf("after the logout came %q", lines.Text())
		}
	}
	must(t, lines.Err())
}
