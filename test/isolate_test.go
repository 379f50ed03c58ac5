package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// isolatedVariable marks the run of a test that is inside its namespaces.
const isolatedVariable = "MCPFORM_TEST_ISOLATED"

// unavailable skips a test that cannot run here, except in CI, where every test has to.
func unavailable(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// unshared returns a command that has only loopback, its own mounts, and no process that outlives it.
func unshared(argv ...string) *exec.Cmd {
	return exec.Command("unshare", append([]string{
		"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
	}, argv...)...)
}

var canUnshare = sync.OnceValue(func() error {
	if out, err := unshared("true").CombinedOutput(); err != nil {
		return fmt.Errorf("needs Linux, root, unshare and ip: %w %s", err, out)
	}
	return nil
})

// isolated runs the body of a test in new namespaces, by running the test binary again for that test alone.
func isolated(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		body()
		return
	}
	if err := canUnshare(); err != nil {
		unavailable(t, err.Error())
	}
	t.Parallel()
	program, err := binary()
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	timeout := 5 * time.Minute
	if deadline, set := t.Deadline(); set && time.Until(deadline) > 10*time.Minute { // More than go test gives by itself.
		timeout = time.Until(deadline) - time.Minute
	}
	cmd := unshared(self, "-test.v", "-test.timeout="+timeout.String(), fmt.Sprint("-long=", *long), fmt.Sprint("-seed=", *seed),
		"-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", binaryVariable+"="+program)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in its namespaces (%v):\n%s", err, out)
	} else if *long {
		t.Logf("in its namespaces:\n%s", out)
	}
}

// tool returns the path of a third-party program, given its path under node_modules or a pattern for that.
// Call it before isolated, and run the program only inside.
func tool(t *testing.T, pattern string) string {
	t.Helper()
	prefix := os.Getenv("MCPFORM_TEST_TOOLS")
	if prefix == "" {
		unavailable(t, "needs MCPFORM_TEST_TOOLS, a folder where npm has installed .ci/package.json")
	}
	matches, _ := filepath.Glob(filepath.Join(prefix, "node_modules", pattern))
	if len(matches) == 0 {
		unavailable(t, fmt.Sprintf("%s has no node_modules/%s", prefix, pattern))
	}
	path, err := filepath.Abs(matches[0])
	must(t, err)
	return path
}

// thirdParty starts a program that is not ours, which must not reach the network.
func (p *project) thirdParty(program string, args ...string) *process {
	p.t.Helper()
	requireIsolation(p.t)
	return p.start(program, args...)
}

func requireIsolation(t tester) {
	t.Helper()
	if os.Getenv(isolatedVariable) == "" {
		t.Fatalf("this may be done only inside isolated")
	}
}
