package main

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpform/mcpform/internal/fixture"
)

func init() { scriptCommands["authority"] = positive(cmdAuthority) }

// authority is an OAuth 2.1 authorisation server, and a fixture that it protects. Its refresh tokens work once.
type authority struct {
	issuer, origin string
	inner          http.Handler

	mu       sync.Mutex
	settings map[string]string
	counts   map[string]int
	// clients holds redirect URIs by id, codes the requests that they answer, and tokens their scopes.
	clients map[string]string
	codes   map[string]url.Values
	tokens  map[string]string
}

var authorities sync.Map

// cmdAuthority is `authority start|expire|forget|NAME=VALUE|NAME COUNT`. start sets $ORIGIN to the protected server's
// origin and $PORT to the port of the client "team", and makes $BROWSER a user who always agrees. expire ends the access
// tokens, forget all tokens, NAME=VALUE makes it behave otherwise, and NAME COUNT says how often something has happened.
func cmdAuthority(ts *testscript.TestScript, args []string) {
	usage(ts, len(args) == 1 || len(args) == 2, "authority start|expire|forget|NAME=VALUE|NAME COUNT")
	if args[0] == "start" {
		authorities.Store(ts, startAuthority(ts))
		return
	}
	found, _ := authorities.Load(ts)
	a := found.(*authority)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch name, value, sets := strings.Cut(args[0], "="); {
	case sets:
		a.settings[name] = value
	case len(args) == 1:
		maps.DeleteFunc(a.tokens, func(token, _ string) bool { return name == "forget" || strings.Contains(token, "access") })
	case strconv.Itoa(a.counts[name]) != args[1]:
		ts.Fatalf("the counts are %v", a.counts)
	}
}

func startAuthority(ts *testscript.TestScript) *authority {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	a := &authority{
		inner: fixture.New(fixture.Options{}), settings: map[string]string{}, counts: map[string]int{},
		clients: map[string]string{"team": "http://localhost:" + port + "/callback"}, codes: map[string]url.Values{}, tokens: map[string]string{},
	}
	issuer, resource := httptest.NewServer(http.HandlerFunc(a.authorise)), httptest.NewServer(http.HandlerFunc(a.protect))
	ts.Check(free.Close())
	a.issuer, a.origin = issuer.URL, resource.URL
	browser, opened, done := ts.MkAbs("../bin/my browser"), ts.MkAbs("../opened"), make(chan struct{})
	ts.Check(os.WriteFile(browser, fmt.Appendf(nil, "#!/bin/sh\nprintf %%s \"$1\" >'%[1]s.new' && mv '%[1]s.new' '%[1]s'\n", opened), 0o755))
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
			if address, err := os.ReadFile(opened); err == nil && os.Remove(opened) == nil {
				if response, err := http.Get(string(address)); err == nil {
					_ = response.Body.Close()
				}
			}
		}
	}()
	ts.Defer(func() { close(done); issuer.Close(); resource.Close() })
	ts.Setenv("ORIGIN", a.origin)
	ts.Setenv("PORT", port)
	ts.Setenv("BROWSER", browser)
	return a
}

// reply sends a JSON object. A setting takes the place of the member of its name.
func (a *authority) reply(w http.ResponseWriter, status int, object map[string]any) {
	for name := range object {
		if value := a.settings[name]; value != "" {
			object[name] = json.RawMessage(value)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object)
}

func (a *authority) protect(w http.ResponseWriter, r *http.Request) {
	if a.admit(w, r) {
		a.inner.ServeHTTP(w, r)
	}
}

func (a *authority) admit(w http.ResponseWriter, r *http.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	scopes, valid := a.tokens[token]
	switch needed := a.settings["needs"]; {
	case r.URL.Path == "/metadata":
		a.reply(w, http.StatusOK, map[string]any{"resource": a.origin, "authorization_servers": []string{a.issuer}, "scopes_supported": []string{"read"}})
	case strings.HasPrefix(r.URL.Path, "/.well-known"):
		http.NotFound(w, r)
	case r.URL.Path == "/open":
		return true
	case r.URL.Path == "/mcp2" && valid:
		a.counts["strayed"]++
	case !valid || !strings.Contains(token, "access"):
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+a.origin+`/metadata"`)
		w.WriteHeader(http.StatusUnauthorized)
	case needed != "" && !slices.Contains(strings.Fields(scopes), needed):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+needed+`"`)
		w.WriteHeader(http.StatusForbidden)
	case a.settings["echo"] != "":
		a.reply(w, http.StatusBadRequest, map[string]any{"error": map[string]any{"code": -32020, "message": "you sent " + token}})
	default:
		return true
	}
	return false
}

func (a *authority) authorise(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counts[r.URL.Path[1:]]++
	switch q := r.URL.Query(); r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		a.reply(w, http.StatusOK, map[string]any{
			"issuer": a.issuer, "authorization_endpoint": a.issuer + "/authorize", "token_endpoint": a.issuer + "/token",
			"registration_endpoint": a.issuer + "/register", "revocation_endpoint": a.issuer + "/revoke",
			"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
		})
	case "/register":
		var client struct {
			URIs []string `json:"redirect_uris"`
		}
		_ = json.NewDecoder(r.Body).Decode(&client)
		id := rand.Text()
		a.clients[id] = strings.Join(client.URIs, " ")
		a.reply(w, http.StatusCreated, map[string]any{"client_id": id, "token_endpoint_auth_method": "none"})
	case "/authorize":
		if a.clients[q.Get("client_id")] != q.Get("redirect_uri") || q.Get("code_challenge_method") != "S256" || q.Get("resource") != a.origin {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		code := "MARKER-code-" + rand.Text()
		a.codes[code] = q
		answer := url.Values{"code": {code}, "state": {q.Get("state")}, "iss": {a.issuer}}
		for _, name := range []string{"state", "iss", "error"} {
			if value := a.settings[name]; value != "" {
				answer.Set(name, value)
			}
		}
		http.Redirect(w, r, q.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		a.issue(w, r)
	case "/revoke":
		delete(a.tokens, r.FormValue("token"))
	default:
		http.NotFound(w, r)
	}
}

func (a *authority) issue(w http.ResponseWriter, r *http.Request) {
	a.counts[r.FormValue("grant_type")]++
	if a.settings["down"] != "" {
		http.Error(w, "cannot take "+r.Form.Encode(), http.StatusServiceUnavailable)
		return
	}
	id, password, basic := r.BasicAuth()
	if !basic {
		id = r.FormValue("client_id")
	}
	scopes, valid := a.tokens[r.FormValue("refresh_token")]
	delete(a.tokens, r.FormValue("refresh_token"))
	if asked := a.codes[r.FormValue("code")]; asked != nil {
		delete(a.codes, r.FormValue("code"))
		sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		scopes = asked.Get("scope")
		valid = asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(sum[:]) && asked.Get("client_id") == id && asked.Get("redirect_uri") == r.FormValue("redirect_uri")
	}
	switch {
	case a.clients[id] == "" || id == "team" && password != "MARKER-client":
		a.reply(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client", "error_description": "not " + password})
	case !valid || r.FormValue("resource") != a.origin:
		a.reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
	default:
		access, refresh := "MARKER-access-"+rand.Text(), "MARKER-refresh-"+rand.Text()
		a.tokens[access], a.tokens[refresh] = scopes, scopes
		a.reply(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 3600, "scope": scopes})
	}
}
