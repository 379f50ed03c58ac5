package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/process"
	"github.com/mcpform/mcpform/schema"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// ReaperArgument makes this program a reaper: the process that removes a container if its launcher dies.
const ReaperArgument = "__reaper"

const (
	leaseVersion = 1
	// inputGrace is how long a container has to end after its input has, before it is told to.
	inputGrace = 500 * time.Millisecond
	// creationGrace is how long a reaper waits for a container that its launcher may just have asked for.
	creationGrace = 10 * time.Second
)

// User is the server that a container is for.
type User struct {
	Scope schema.Scope `json:"scope"`
	Name  string       `json:"name"`
	// Dir is the configuration's folder, if the launcher knows it.
	Dir string `json:"dir,omitempty"`
}

// lease is a file that a launcher keeps locked while it uses a container. The system drops the lock when
// the launcher dies, so a container is an orphan exactly if its lease is on this machine and is not locked.
type lease struct {
	FormatVersion int `json:"format_version"`
	User
	Container string   `json:"container"`
	Endpoint  endpoint `json:"endpoint"`

	path   string
	lock   *flock.Flock
	reaper *process.Detached
}

func (d *Docker) leases() string { return filepath.Join(d.State, "containers") }

// lease names a new container, and starts its reaper.
func (d *Docker) lease(user User) (l *lease, err error) {
	l = &lease{FormatVersion: leaseVersion, User: user, Container: "mcpform-" + config.Label(user.Name) + "-" + strings.ToLower(rand.Text()[:12])}
	l.Endpoint, _ = d.endpoint() // It has been reached.
	l.path = filepath.Join(d.leases(), l.Container)
	l.lock = flock.New(l.path)
	data, _ := json.Marshal(l) // It holds only strings and flags.
	if err := cmp.Or(os.MkdirAll(d.leases(), 0o700), os.WriteFile(l.path, data, 0o600), l.lock.Lock()); err != nil {
		return nil, err
	}
	if l.reaper, err = process.Detach(ReaperArgument, l.path); err != nil {
		_, _ = l.lock.Close(), os.Remove(l.path)
	}
	return l, err
}

// end removes the container. If the engine is away the lease stays, and a later plan looks.
func (l *lease) end(api *client.Client) {
	_, err := l.clear(api)
	l.reaper.Kill()
	if _ = l.lock.Close(); err == nil {
		_ = os.Remove(l.path)
	}
}

// clear gives the container, whose input has ended, a moment to end, then asks it to, and then removes it.
func (l *lease) clear(api *client.Client) (found bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	grace, over := context.WithTimeout(ctx, inputGrace)
	defer over()
	wait := api.ContainerWait(grace, l.Container, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case <-wait.Result:
	case err := <-wait.Error:
		if errdefs.IsNotFound(err) {
			return false, nil
		}
		_, _ = api.ContainerStop(ctx, l.Container, client.ContainerStopOptions{Timeout: new(1)}) // The removal is by force.
	}
	return true, remove(ctx, api, l.Container)
}

func readLease(path string) (*lease, error) {
	l := &lease{path: path}
	data, err := os.ReadFile(path)
	if err == nil {
		err = record.Decode(path, data, leaseVersion, l)
	}
	return l, err
}

// Reap is the reaper. It waits for its input to end, which it does with the launcher, and returns an exit code.
func Reap(path string) int {
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	_, _ = io.Copy(io.Discard, os.Stdin)
	l, err := readLease(path)
	if err != nil {
		return 1
	}
	api, err := l.Endpoint.connect(context.Background())
	for found, deadline := false, time.Now().Add(creationGrace); err == nil && !found && time.Now().Before(deadline); {
		if found, err = l.clear(api); !found {
			time.Sleep(250 * time.Millisecond)
		}
	}
	if err != nil || os.Remove(path) != nil {
		return 1
	}
	return 0
}

// abandoned returns the leases on this engine that no launcher holds.
func (d *Docker) abandoned() (leases []*lease) {
	entries, _ := os.ReadDir(d.leases())
	for _, entry := range entries {
		path := filepath.Join(d.leases(), entry.Name())
		if l, err := readLease(path); err == nil && l.Endpoint.String() == d.Endpoint() && l.free() {
			leases = append(leases, l)
		}
	}
	return leases
}

func (l *lease) free() bool {
	lock := flock.New(l.path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free
}
