package workspace

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/schema"
)

func TestInspectingAServiceSaysThatDockerFailed(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	t.Setenv("DOCKER_CONTEXT", "")
	t.Setenv("DOCKER_HOST", "unix://"+filepath.ToSlash(filepath.Join(home, "none.sock")))
	w, err := Open(Options{Start: home})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	spec := &launcher.Spec{Name: "wiki", Scope: schema.User, Launch: &schema.Launch{}}
	e := &Endpoint{Name: spec.Name, workspace: w, declared: &schema.Launch{Service: spec.Launch}, service: &live.State{Spec: spec}}
	if err := w.Inspect(t.Context(), e, time.Minute).Err(); !errors.Is(err, diag.Docker) {
		t.Errorf("the error is not Docker's: %v", err)
	}
}
