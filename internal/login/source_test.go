package login

import (
	"testing"

	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/secret"
)

func TestRunningSourceFollowsLoginsAndLogouts(t *testing.T) {
	state := t.TempDir()
	store := secret.Open(state, func(name string) string { return map[string]string{"MCPFORM_KEYRING": "off"}[name] })
	logins, server := Open(state, store), Server{URL: "http://127.0.0.1:1/mcp", Log: logfile.Discard()}
	source := logins.Source(server, nil)
	gives := func(want string, err error) {
		t.Helper()
		if got, failed := source.Token(t.Context(), ""); got != want || failed != nil || err != nil {
			t.Fatalf("got %q (%v, %v), want %q", got, failed, err, want)
		}
	}
	unlock, err := logins.lock(t.Context(), server.key())
	gives("", err)
	gives("first", logins.save(server, &grant{Access: "first"}))
	gives("second", logins.save(server, &grant{Access: "second"}))
	unlock()

	name := "login:" + server.key()
	if value, _, err := store.Get("", name); err == nil {
		t.Errorf("the login is a secret: %q", value)
	}
	if values, err := store.Values(""); len(values) > 0 || err != nil {
		t.Errorf("the secrets are %v (%v)", values, err)
	}
	_, err = logins.Logout(t.Context(), server)
	gives("", err)
}
