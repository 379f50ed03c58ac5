package console

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// secretValue returns what secret(name) has in the project.
func (c *testConsole) secretValue(name string) string {
	c.t.Helper()
	w, err := c.open(c.t.Context())
	must(c.t, err)
	defer w.Close()
	value, err := w.GetSecret(name)
	must(c.t, err)
	return value
}

// discreetly is call for an answer that must not hold a secret's value.
func (c *testConsole) discreetly(pattern string, body any, status int, into any) string {
	c.t.Helper()
	text := c.call(pattern, body, status, into)
	if strings.Contains(text+c.logged.String(), "MARKER") {
		c.t.Errorf("%s gave a secret away: %s\n%s", pattern, text, c.logged)
	}
	return text
}

func TestSecretsGoInAndNeverComeOut(t *testing.T) {
	c := startConsole(t, map[string]string{"mcpform.hcl": `server "stdio" "a" {
  command = "fixture"
  env     = { A = secret("team/db"), B = secret("file:token") }
}`})
	lists := func(want string) {
		t.Helper()
		var page Page[SecretInfo]
		c.discreetly("GET /secrets?sort=id", nil, http.StatusOK, &page)
		got := ""
		for _, s := range page.Items {
			got += fmt.Sprintf("%s %s %v; ", s.ID, s.Type, s.UsedBy)
		}
		if got != "file:file:token  [a]; "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	lists("missing:team/db  [a]; ")
	var first, second SecretInfo
	c.discreetly("POST /secrets", SecretChange{Name: "team/db", Value: "MARKER-global", Scope: "global", Type: "token"}, http.StatusOK, nil)
	c.discreetly("POST /secrets", SecretChange{Name: "team/db", Value: "MARKER-1"}, http.StatusOK, &first)
	c.discreetly("POST /secrets", SecretChange{Name: "team/db", Value: "MARKER-2"}, http.StatusOK, &second)
	lists("global:team/db token []; repository:team/db password [a]; ")
	if c.secretValue("team/db") != "MARKER-2" || !second.CreatedAt.Equal(first.CreatedAt) || second.CreatedAt.IsZero() {
		t.Errorf("want the second value with the first time: %v, %v", first, second)
	}
	for _, body := range []string{
		`{"name": "db"}`, `{"name": "db=MARKER", "value": "x"}`, `{"name": "db", "value": ["MARKER"]}`, `{"name": "db", "value": "MARKER", "type": "pin"}`,
		`{"name": "db", "link": "MARKER"}`, `{"name": "db", "value": "MARKER", "link": "bw://a/b"}`, `{"name": "db", "value": "MARKER`,
	} {
		c.discreetly("POST /secrets", body, http.StatusBadRequest, nil)
	}
	c.discreetly("DELETE /secrets/repository:team%2Fdb", nil, http.StatusOK, nil)
	c.discreetly("DELETE /secrets/team/db", nil, http.StatusNotFound, nil)
	c.discreetly("DELETE /secrets/file:file:token", nil, http.StatusNotFound, nil)
	lists("global:team/db token [a]; ")
	c.discreetly("DELETE /secrets/global:team/db", nil, http.StatusOK, nil)
	lists("missing:team/db  [a]; ")
}

func TestLinkingToBitwarden(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("The stand-in for bw is a shell script.")
	}
	c := startConsole(t, map[string]string{"mcpform.hcl": "", "../bin/bw": `#!/bin/sh
[ "$BW_SESSION" = good ] || { echo 'Vault is locked.' >&2; exit 1; }
item='{"id": "id-1", "name": "GitHub", "notes": "MARKER", "login": {"username": "MARKER-me"}, "fields": [{"name": "key", "value": "MARKER-key"}]}'
if [ "$1" = list ]; then echo "[$item]"; else echo "$item"; fi
`})
	must(t, os.Chmod(filepath.Join(c.home, "bin/bw"), 0o700))
	t.Setenv("PATH", filepath.Join(c.home, "bin"))
	t.Setenv("BW_SESSION", "")
	if text := c.discreetly("GET /secrets/bitwarden?search=git", nil, http.StatusBadGateway, nil); !strings.Contains(text, "BITWARDEN_ERROR") || !strings.Contains(text, "bw unlock") {
		t.Errorf("want advice for a locked vault: %s", text)
	}
	t.Setenv("BW_SESSION", "good")
	c.discreetly("GET /secrets/bitwarden", nil, http.StatusBadRequest, nil)
	var found Page[BitwardenItem]
	c.discreetly("GET /secrets/bitwarden?search=git", nil, http.StatusOK, &found)
	if got := fmt.Sprint(found.Items); got != "[{id-1 GitHub [{username bw://id-1/username} {notes bw://id-1/notes} {key bw://id-1/key}]}]" {
		t.Fatalf("found %s", got)
	}
	c.discreetly("POST /secrets", SecretChange{Name: "github", Link: found.Items[0].Fields[2].Link}, http.StatusOK, nil)
	if text := c.discreetly("GET /secrets", nil, http.StatusOK, nil); !strings.Contains(text, "bw://id-1/key") || c.secretValue("github") != "MARKER-key" {
		t.Errorf("want a link that resolves: %s", text)
	}
}
