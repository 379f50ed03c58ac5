package gateway

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/schema"
)

// SupervisorArgument makes this program run a gateway as a service. The next argument names the service's files.
const SupervisorArgument = "__gateway"

// watchInterval is how often a supervisor looks whether its order has been withdrawn.
const watchInterval = 250 * time.Millisecond

// Supervise runs a gateway until it ends or is to stop, and returns the exit code.
func Supervise(name string) int {
	f := files(name)
	lock := flock.New(f.lock())
	err := lock.Lock()
	defer func() { _ = lock.Close() }()
	// Its starter learns of a failure by that.
	defer func() { _ = os.Remove(f.order()) }()
	o, unread := f.read()
	if err != nil || unread != nil {
		return 1
	}
	log, err := logfile.Open(o.Log)
	if err != nil {
		log = logfile.Discard()
	}
	defer func() { _ = log.Close() }()
	if err := f.serve(o, log); err != nil {
		log.Printf("the gateway has ended: %v", err)
		return 1
	}
	log.Printf("the gateway has stopped")
	return 0
}

func (f files) serve(o order, log *logfile.Log) error {
	data, err := os.ReadFile(f.token())
	token := strings.TrimSpace(string(data))
	if err != nil || token == "" {
		return errors.New(f.token() + " holds no token; remove it to get a new one")
	}
	log.Hide(token)
	log.Printf("starting the gateway of profile %s on %s", o.Profile, address(o.Port))
	home, _ := os.UserHomeDir()
	p, err := process.Start(process.Spec{
		Argv: append(schema.GatewayWords(o.Profile), "--transport", "streaming", "--host", "127.0.0.1", "--port", fmt.Sprint(o.Port)),
		// The bound on threads is meant for the supervisor alone.
		Env: append(slices.DeleteFunc(environ(), func(pair string) bool {
			return strings.HasPrefix(pair, "GOMAXPROCS=") || strings.HasPrefix(pair, tokenVariable)
		}), tokenVariable+token),
		Dir: home, Stderr: log, Log: log.Printf, State: filepath.Dir(string(f)),
	})
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(log, p.Stdout) }()
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	for tick := time.Tick(watchInterval); disk.Exists(f.order()); {
		select {
		case err := <-ended:
			return err
		case <-tick:
		}
	}
	p.Stop()
	return nil
}

const tokenVariable = "MCP_GATEWAY_AUTH_TOKEN="
