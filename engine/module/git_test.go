package module

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestFetchWithTheUsersCredentials fetches from git's own HTTP server, behind a password that only the user's settings have.
func TestFetchWithTheUsersCredentials(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, "settings"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_TERMINAL_PROMPT", "0")
	t.Setenv("no_proxy", "*")
	origin, want := filepath.Join(dir, "origin"), Content{"a/mcpform.hcl": []byte("# one\n"), "a/b/empty": {}}
	if err := want.Write(origin); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) {
		t.Helper()
		if output, err := exec.Command("git", append([]string{"-C", origin}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	git("init", "--quiet")
	git("add", "--all")
	git("-c", "user.name=Dev", "-c", "user.email=dev@example.test", "commit", "--quiet", "--message=One")
	program, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user != "MARKER-right" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	logIn := func(credential string) {
		_ = os.Remove(filepath.Join(dir, "settings"))
		git("config", "--global", "url."+strings.Replace(server.URL, "//", "//"+credential+"@", 1)+".insteadOf", server.URL)
	}
	source := Source{URL: server.URL + "/origin", Folder: "a"}

	logIn("MARKER-wrong") // git names the user when it cannot ask for a password.
	if _, err := Fetch(t.Context(), source); err == nil || strings.Contains(err.Error(), "MARKER") {
		t.Errorf("a wrong token gives %v", err)
	}
	logIn("MARKER-right:x")
	for range 2 {
		commit, err := Fetch(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		got := Content{}
		if err := commit.Add(t.Context(), got, source.Folder); err != nil || got.Digest() != want.Digest() {
			t.Errorf("ref %q gives %q, %v", source.Ref, got, err)
		}
		commit.Close()
		source.Ref = commit.ID[:8]
	}
}
