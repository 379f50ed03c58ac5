// Package container runs servers on a Docker engine: on demand for the launcher, and as services for apply.
package container

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/record"
)

// The labels, which say whose a container or a network is.
const (
	labelKind     = "mcpform.kind"
	labelScope    = "mcpform.scope"
	labelName     = "mcpform.name"
	labelUser     = "mcpform.user"
	labelOwner    = "mcpform.owner"
	labelDir      = "mcpform.dir"
	labelPersonal = "mcpform.personal"
	labelDigest   = "mcpform.digest"

	kindService  = "service"
	kindOnDemand = "on-demand"
)

// patience bounds each call that the engine should answer at once.
const patience = 20 * time.Second

// Options says for whom containers are run.
type Options struct {
	// State is mcpform's private folder.
	State, Version string
	// User returns the name of the user, since several may share an engine.
	User func() string
	// Resolve gives the contents of a service's container.
	Resolve func(context.Context, *launcher.Spec) (*Contents, error)
	// Hider returns what masks the log of a container that was given some arguments and variables.
	Hider func(spec *launcher.Spec, args, env []string) func(string) string
	// Progress is told of slow work, from any goroutine.
	Progress func(line string)
	// Interruptible returns a context that ends when the user gives up.
	Interruptible func() (context.Context, context.CancelFunc)
}

// Docker is the engine that the docker CLI would use. It is not looked for until it is needed.
type Docker struct {
	Options
	endpoint func() (endpoint, error)

	mu  sync.Mutex
	api *client.Client
}

// New returns the user's engine.
func New(options Options) *Docker {
	return &Docker{Options: options, endpoint: sync.OnceValues(findEndpoint)}
}

// connect returns a client, once the engine has answered.
func (d *Docker) connect(ctx context.Context) (*client.Client, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.api != nil {
		return d.api, nil
	}
	e, err := d.endpoint()
	if err == nil {
		d.api, err = e.connect(ctx)
	}
	return d.api, err
}

// Close ends the idle connections to the engine.
func (d *Docker) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.api != nil {
		_ = d.api.Close()
	}
}

func (d *Docker) labels(claim record.Claim) map[string]string {
	return map[string]string{
		labelUser: d.User(), labelOwner: claim.Owner, labelDir: claim.Dir, labelPersonal: strconv.FormatBool(claim.Personal), labelDigest: claim.Digest,
	}
}

func claimOf(labels map[string]string) record.Claim {
	return record.Claim{Owner: labels[labelOwner], Dir: labels[labelDir], Personal: labels[labelPersonal] == "true", Digest: labels[labelDigest]}
}

// usersOwn filters for what mcpform has made for this user.
func (d *Docker) usersOwn() client.Filters {
	return client.Filters{}.Add("label", labelUser+"="+d.User())
}

// remove removes a container, and none of its volumes. It is no error if it is gone, or going.
func remove(ctx context.Context, api *client.Client, id string) error {
	_, err := api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true})
	if errdefs.IsConflict(err) {
		wait := api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		select {
		case <-wait.Result:
			return nil
		case err = <-wait.Error:
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// reason returns the engine's own words for a failure.
func reason(err error) string {
	return strings.TrimPrefix(err.Error(), "Error response from daemon: ")
}

// each calls f for some items side by side, and returns the first error.
func each[T any](items []T, f func(T) error) error { return some(32, items, f) }

// some is each with a limit on how many run at once.
func some[T any](limit int, items []T, f func(T) error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return f(item) })
	}
	return group.Wait()
}
