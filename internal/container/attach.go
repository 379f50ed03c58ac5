package container

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/logfile"
	"github.com/mcpform/mcpform/schema"
)

// Attached is a container that serves one connection.
type Attached struct {
	Stdin  io.Writer
	Stdout io.Reader
	// Wait returns once the container has ended. The error is nil for exit code 0, and otherwise completes "the server …".
	Wait func() error
	// Stop returns once it is gone. It may be called again.
	Stop func()
}

// Attach starts a container for one connection, and pulls its image if need be. The container is removed
// when it ends, on Stop, or when this process ends in any way. Its standard error goes to the log.
func (d *Docker) Attach(ctx context.Context, user User, c *Contents, log *logfile.Log) (_ *Attached, err error) {
	api, err := d.connect(ctx)
	if err == nil {
		err = newEnforcer(ctx, api).check(user.Name, c.Container, func(string) diag.Position { return diag.Position{} })
	}
	if err != nil {
		return nil, err
	}
	held, err := d.lease(user)
	if err != nil {
		return nil, fmt.Errorf("cannot arrange for the container's removal: %w", err)
	}
	// The connection outlives a deadline for its start.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var stream client.ContainerAttachResult
	stop := sync.OnceFunc(func() {
		if stream.Conn != nil {
			_ = stream.CloseWrite()
			defer stream.Close()
		}
		held.end(api)
		cancel()
	})
	defer func() {
		if err != nil {
			stop()
			err = c.failure(user.Name, err)
		}
	}()
	id, err := d.createOnDemand(ctx, api, held, c, log)
	if err != nil {
		return nil, err
	}
	if stream, err = api.ContainerAttach(lasting, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}); err != nil {
		return nil, err
	}
	exit := api.ContainerWait(lasting, id, client.ContainerWaitOptions{Condition: container.WaitConditionNextExit})
	if _, err := api.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return nil, err
	}
	log.Printf("started the container %s", held.Container)
	stdout, into := io.Pipe()
	context.AfterFunc(lasting, func() { _ = into.Close() })
	go func() {
		_, _ = stdcopy.StdCopy(into, log, stream.Reader) // Wait says why it ended.
		_ = into.Close()
	}()
	return &Attached{Stdin: stream.Conn, Stdout: stdout, Stop: stop, Wait: sync.OnceValue(func() error {
		select {
		case result := <-exit.Result:
			return exited(result.StatusCode, c.Container)
		case err := <-exit.Error:
			return diag.Docker.Mark(fmt.Errorf("was cut off from the Docker engine: %w", err))
		}
	})}, nil
}

func (d *Docker) createOnDemand(ctx context.Context, api *client.Client, held *lease, c *Contents, log *logfile.Log) (string, error) {
	labels := held.labels()
	labels[labelUser] = d.User()
	options, err := c.options(held.Container, labels)
	if err != nil {
		return "", err
	}
	config := options.Config
	config.OpenStdin, config.StdinOnce, config.AttachStdin, config.AttachStdout, config.AttachStderr = true, true, true, true, true
	// The engine's log would be a copy of all that the server answers.
	options.HostConfig.AutoRemove, options.HostConfig.LogConfig.Type = true, "none"
	// A request that is given up may still be carried out, after the container has been looked for.
	certain, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Hour)
	defer cancel()
	id, err := create(certain, api, c.Container, options)
	if id == "" && errdefs.IsNotFound(err) && strings.Contains(strings.ToLower(err.Error()), "image") {
		if err = pull(ctx, api, c.Image, func(line string) { log.Printf("%s", line) }); err == nil {
			id, err = create(certain, api, c.Container, options)
		}
	}
	return id, err
}

func exited(code int64, c *schema.Container) error {
	switch memory := c.Word("limits.memory"); {
	case code == 0:
		return nil
	case code == 137 && memory != "":
		return fmt.Errorf("was killed, which is what happens at its memory limit of %s", memory)
	}
	return fmt.Errorf("exited with code %d", code)
}
