package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/internal/process"
)

const (
	orderVersion = 1
	// startTimeout leaves time for the gateway to pull its servers' images.
	startTimeout = 10 * time.Minute
	stopTimeout  = 20 * time.Second
	pollInterval = 25 * time.Millisecond
	// lastLines is how much of the log comes with a failure to start.
	lastLines = 8
)

// files names those of one profile's service. It runs while its order is there and its supervisor holds the lock,
// so no process id is kept that could come to mean another process.
type files string

func (f files) order() string { return string(f) + ".json" }
func (f files) lock() string  { return string(f) + ".lock" }
func (f files) token() string { return string(f) + ".token" }

func (g *Gateway) files(id string) files { return files(filepath.Join(g.State, "gateways", id)) }

// order tells a supervisor what to run.
type order struct {
	FormatVersion int    `json:"format_version"`
	Profile       string `json:"profile"`
	Port          uint32 `json:"port"`
	Log           string `json:"log"`
}

func (f files) read() (o order, err error) {
	data, err := os.ReadFile(f.order())
	if err == nil {
		err = record.Decode(f.order(), data, orderVersion, &o)
	}
	return o, err
}

// supervised reports whether a supervisor holds the lock.
func (f files) supervised() bool {
	lock := flock.New(f.lock(), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Service is the state of a profile's service. Everything in it may be shown.
type Service struct {
	Profile string `json:"profile"`
	Running bool   `json:"running"`
	// The rest is set while it runs. TokenFile holds the bearer token that the URL takes.
	Port      uint32 `json:"port,omitempty"`
	URL       string `json:"url,omitempty"`
	TokenFile string `json:"token_file,omitempty"`
}

// Service returns the state of a profile's service. It runs nothing.
func (g *Gateway) Service(id string) Service {
	f := g.files(id)
	o, err := f.read()
	if errors.Is(err, os.ErrNotExist) || !f.supervised() {
		return Service{Profile: id}
	}
	return Service{id, true, o.Port, "http://" + address(o.Port) + "/mcp", f.token()}
}

func address(port uint32) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// start runs the gateway apart from this process, and waits until it is healthy.
func (g *Gateway) start(ctx context.Context, spec *launcher.Spec, port uint32) error {
	id := spec.Launch.Profile.Id
	f, log := g.files(id), g.LogPath(spec)
	// Otherwise the other program's answer could pass for the gateway's.
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return diag.New(fmt.Sprintf("gateway %q cannot listen on %s", spec.Name, address(port)), "Stop what uses that port, or set another port and apply.")
	}
	data, _ := json.Marshal(order{orderVersion, id, port, log}) // It holds only strings and numbers.
	err = errors.Join(listener.Close(), os.MkdirAll(filepath.Dir(f.order()), 0o700), disk.Write(f.order(), data, 0o600))
	if err == nil && !disk.Exists(f.token()) {
		err = disk.Write(f.token(), []byte(rand.Text()), 0o600)
	}
	if err == nil {
		_, err = process.Detach(SupervisorArgument, string(f))
	}
	if err != nil {
		return fmt.Errorf("cannot start gateway %q: %w", spec.Name, err)
	}
	if g.Progress != nil {
		defer time.AfterFunc(3*time.Second, func() { g.Progress("Waiting for gateway " + spec.Name + ", which may be pulling images") }).Stop()
	}
	if err := f.await(ctx, port); err != nil {
		lines, _ := logfile.Tail(log, lastLines)
		return diag.New(fmt.Sprintf("gateway %q did not start: %v", spec.Name, err), strings.Join(lines, "\n"))
	}
	return nil
}

func (f files) await(ctx context.Context, port uint32) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("no answer within %v", startTimeout))
	defer cancel()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	for seen := false; ctx.Err() == nil; time.Sleep(pollInterval) {
		alive := f.supervised()
		if !disk.Exists(f.order()) || seen && !alive {
			return errors.New("it ended")
		}
		seen = alive
		if response, err := client.Get("http://" + address(port) + "/health"); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return nil
			}
		}
	}
	return context.Cause(ctx)
}

// stop withdraws a service's order, and waits until its supervisor has ended.
func (g *Gateway) stop(id string) error {
	f := g.files(id)
	if err := os.Remove(f.order()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for deadline := time.Now().Add(stopTimeout); f.supervised(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the gateway of profile %q has not stopped within %v", id, stopTimeout)
		}
	}
	return nil
}

// StopAll stops every service, whichever configuration started it.
func (g *Gateway) StopAll() (err error) {
	entries, _ := os.ReadDir(filepath.Dir(g.files("any").order())) // None has been started.
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), files("").lock()); ok {
			err = errors.Join(err, g.stop(id))
		}
	}
	return err
}
