package test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpform/mcpform/internal/fixture"
)

// Where docs/security.md allows a secret to be in clear, beside the file that its user put it in.
const (
	inBackups     = "/mcpform/backups/"
	inPrivateFile = "/home/.claude.json"
)

// markedMachine returns a project with a marker in every place that a secret can be. Its servers repeat all that they get.
func markedMachine(t *testing.T) *hunt {
	server, err := fixtureServer()
	must(t, err)
	program, _ := binary()
	h := newHunt(t, newMachine(t).newProject("shop"))
	for _, place := range strings.Fields("stored global other linked onepassword dotenv whole argument environment inherited session client typed") {
		h.mark(place, `+/&é"x`)
	}
	for _, place := range strings.Fields("header query userinfo access refresh code added addedheader pasted installed broken console database storekey remote catalog") {
		h.mark(place, "-7")
	}
	// A sensitive variable is written into a private file of a client, and so is a literal of the personal file.
	for _, place := range strings.Fields("flag varfile varenv vardefault vararg varheader varquery ownenv ownarg ownheader ownuser ownquery") {
		h.mark(place, "-7", inPrivateFile, inBackups)
	}
	for _, place := range strings.Fields("theirenv theirarg theirheader theiruser theirquery account toml yaml unnamed committed edited") {
		h.mark(place, "-7", inBackups)
	}
	h.words["fixture"], h.words["origin"] = server, h.serveRemote()
	h.words["host"] = strings.TrimPrefix(h.words["origin"], "http://")
	h.words["linkedjson"] = string(jsonOf(t, h.words["linked"]))
	for _, file := range h.archive("machine") {
		h.plant(file.Name, string(file.Data))
	}
	for _, name := range []string{"bw", "op", "browser"} {
		must(t, os.Chmod(h.locate("~/bin/"+name), 0o755))
	}
	h.git("remote", "add", "origin", h.expand("http://app:$remote@$host/shop.git"))
	h.markers["remote"].homes = []string{"/.git/config"}
	h.putOnPath(program, h.locate("~/bin/bw"))
	for name, value := range map[string]string{
		"SHOP_TOKEN": "$environment", "UNRELATED_TOKEN": "$inherited", "REMOTE_TOKEN": "$header", "BW_SESSION": "$session", "MCPFORM_VAR_env": "$varenv",
		"DATABASE_URL": "postgres://app:$database@db.example.com/shop", "MCPFORM_SECRET_KEY": "$storekey-0123456789-0123456789-0123456789", "MCPFORM_TOKEN": "$console",
		"BROWSER": h.locate("~/bin/browser"), "DOCKER_HOST": "unix://" + h.root + "/no-engine",
	} {
		h.env[name] = h.expand(value)
	}
	h.extra = []string{"--var=flag=$flag", "--var-file=vars.hcl"}
	return h
}

// archive returns the files of testdata/secret/NAME.txtar.
func (h *hunt) archive(name string) []txtar.File {
	archive, err := txtar.ParseFile("testdata/secret/" + name + ".txtar")
	must(h.t, err)
	return archive.Files
}

func jsonOf(t tester, value any) []byte {
	data, err := json.Marshal(value)
	must(t, err)
	return data
}

// serveRemote starts servers with a URL and an authorisation server, which repeat what they get, and returns their origin.
func (h *hunt) serveRemote() string {
	mux, inner := http.NewServeMux(), fixture.New(fixture.Options{Blab: true})
	site := httptest.NewServer(mux)
	h.t.Cleanup(site.Close)
	access, refresh, code := h.words["access"], h.words["refresh"], h.words["code"]
	answer := func(pattern string, status int, object func(*http.Request) map[string]any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm()
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(object(r))
		})
	}
	refusal := func(r *http.Request) map[string]any {
		return map[string]any{"error": "invalid_request", "error_description": fixture.BlabRequest(r)}
	}
	mux.Handle("/", inner)
	mux.HandleFunc("/hangup", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	answer("/broken", http.StatusInternalServerError, refusal)
	mux.HandleFunc("/catalog.yaml", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(h.home, "catalog.yaml"))
	})
	answer("/revoke", http.StatusBadRequest, refusal)
	answer("/bad/token", http.StatusBadRequest, refusal)
	// The token lasts a second, so that it is refreshed.
	answer("/good/token", http.StatusOK, func(*http.Request) map[string]any {
		return map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 1}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	})
	for _, kind := range []string{"/good", "/bad"} {
		mux.HandleFunc(kind+"/mcp", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+access {
				inner.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+site.URL+kind+`/metadata"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		answer(kind+"/metadata", http.StatusOK, func(*http.Request) map[string]any {
			return map[string]any{"resource": site.URL + kind + "/mcp", "authorization_servers": []string{site.URL + kind}}
		})
		answer("/.well-known/oauth-authorization-server"+kind, http.StatusOK, func(*http.Request) map[string]any {
			return map[string]any{
				"issuer": site.URL + kind, "authorization_endpoint": site.URL + "/authorize", "token_endpoint": site.URL + kind + "/token",
				"revocation_endpoint": site.URL + "/revoke", "code_challenge_methods_supported": []string{"S256"},
			}
		})
	}
	return site.URL
}

// login logs in to a server as a user who agrees.
func (h *hunt) login(name string, want int) {
	r, opened := h.mcpform(h.argv("login "+name)...), h.locate("~/opened")
	waitFor(h.t, "the browser", func() bool { return !r.running() || read(h.t, opened) != "" })
	if response, err := http.Get(read(h.t, opened)); err == nil {
		page, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		h.search("the page after a login", "", string(page))
	}
	r.exits(want)
	h.finish(r)
	must(h.t, os.Remove(opened))
}

// setUp stores the secrets, applies, and logs in.
func (h *hunt) setUp() {
	h.run(`
		0 secret set stored < $stored
		0 secret set global --global < $global
		0 secret set other < $other
		0 secret set argument < $argument
		0 secret set query < $query
		0 secret set userinfo < $userinfo
		0 secret set client < $client
		0 secret set linked --link bw://shop/password
		0 plan --diff --out plan.json
		0 apply plan.json`)
	h.login("tracker", 0)
}
