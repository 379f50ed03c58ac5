package host

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/host/child"
)

// StandBy is the standby's side: it waits for its environment, and reports whether that came.
func StandBy() bool {
	var env []string
	if json.NewDecoder(os.Stdin).Decode(&env) != nil {
		return false
	}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); os.Setenv(name, value) != nil {
			return false
		}
	}
	return true
}

// standbyRunner has go-plugin take up a standby in place of starting a program.
type standbyRunner struct {
	standby *child.Standby
	env     []string
}

func (r standbyRunner) Start(context.Context) error {
	defer r.standby.In.Close()
	return json.NewEncoder(r.standby.In).Encode(r.env)
}

func (r standbyRunner) Wait(context.Context) error {
	_, err := r.standby.Wait()
	return err
}

func (r standbyRunner) Kill(context.Context) error { return r.standby.Kill() }
func (r standbyRunner) ID() string                 { return strconv.Itoa(r.standby.Pid) }
func (r standbyRunner) Stdout() io.ReadCloser      { return r.standby.Out }

func (standbyRunner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (standbyRunner) Name() string                    { return child.StandbyArgument }
func (standbyRunner) Diagnose(context.Context) string { return "" }

func (standbyRunner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (standbyRunner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
