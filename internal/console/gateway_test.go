//go:build unix

package console

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mcpform/mcpform/internal/history"
)

func TestGatewayStartsAndStops(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", filepath.Join(bin, "docker"), "../gateway/standin").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	c := startConsole(t, nil)
	wantText(t, c.call("GET /gateway", nil, http.StatusOK, nil), `"gateways":[]`)
	c.call("POST /gateway/start", nil, http.StatusNotFound, nil)

	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	c.write("mcpform.hcl", fmt.Sprintf("server \"gateway\" \"team\" {\n  servers = []\n  port = %d\n}\n", free.Addr().(*net.TCPAddr).Port))
	c.call("POST /gateway/start", nil, http.StatusConflict, nil)
	c.applyAll(false)
	job := c.run("POST /gateway/start", nil, history.Completed)
	token := "!" + c.read("../.local/state/mcpform/gateways/team.token")
	wantText(t, string(job.Result), token, `"running"`)

	// A mistake in the HCL does not keep it from being stopped.
	c.write("mcpform.hcl", "server {")
	wantText(t, c.call("GET /gateway", nil, http.StatusOK, nil), token, `"status":"running"`, free.Addr().String(), `"diagnostics"`)
	c.run("POST /gateway/stop", GatewayChoice{"project:team"}, history.Completed)
	wantText(t, c.call("GET /gateway", nil, http.StatusOK, nil), `!"running"`)
}
