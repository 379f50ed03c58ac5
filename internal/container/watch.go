package container

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/live"
)

// find returns the containers that have some labels, the newest first.
func (d *Docker) find(ctx context.Context, labels map[string]string) (*client.Client, []container.Summary, error) {
	api, err := d.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	filters := d.usersOwn()
	for name, value := range labels {
		filters.Add("label", name+"="+value)
	}
	listed, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	return api, listed.Items, err
}

// serviceLabels picks the container that was made from a spec.
func serviceLabels(state live.State) map[string]string {
	return map[string]string{labelKind: kindService, labelScope: string(state.Spec.Scope), labelName: state.Spec.Name, labelDigest: state.Claim.Digest}
}

// Given returns the arguments and variables that a service's container has, with the values of its secrets.
func (d *Docker) Given(ctx context.Context, state live.State) (args, env []string, err error) {
	api, found, err := d.find(ctx, serviceLabels(state))
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	inspected, err := api.ContainerInspect(ctx, found[0].ID, client.ContainerInspectOptions{})
	if err != nil {
		return nil, nil, err
	}
	return inspected.Container.Config.Cmd, inspected.Container.Config.Env, nil
}

// Reading says what to read of a log.
type Reading struct {
	Lines int
	// Follow goes on with each new line, and Stamped puts its time and a space before each.
	Follow, Stamped bool
}

// Logs calls f with the last lines of a service's log, masked, and with Follow with each new one until ctx ends.
func (d *Docker) Logs(ctx context.Context, state live.State, r Reading, f func(line string)) error {
	api, found, err := d.find(ctx, serviceLabels(state))
	if err != nil {
		return err
	} else if len(found) == 0 {
		return diag.New(fmt.Sprintf("server %q has no container as this checkout applied it", state.Spec.Name), "Run mcpform apply.")
	}
	if err := d.log(ctx, api, found[0].ID, state.Spec, r, f); ctx.Err() == nil {
		return err
	}
	return nil
}

func (d *Docker) log(ctx context.Context, api *client.Client, id string, spec *launcher.Spec, r Reading, f func(line string)) error {
	inspected, err := api.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	if err != nil {
		return err
	}
	hide := d.Hider(spec, inspected.Container.Config.Cmd, inspected.Container.Config.Env)
	stream, err := api.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Follow: r.Follow, Timestamps: r.Stamped, Tail: strconv.Itoa(r.Lines)})
	if err != nil {
		return err
	}
	defer stream.Close()
	text, into := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(into, into, stream)
		into.CloseWithError(err)
	}()
	return eachLine(text, hide, f)
}

// A line is shown whole up to maxLine. Of a longer one, far less is shown than was masked, since the cut may fall in a secret.
const (
	maxLine = 2 << 20
	cutLine = 8 << 10
)

func eachLine(text io.Reader, hide func(string) string, f func(line string)) error {
	for reader := bufio.NewReaderSize(text, maxLine+len("\n")); ; {
		raw, err := reader.ReadSlice('\n')
		line := hide(strings.TrimRight(string(raw), "\r\n"))
		if errors.Is(err, bufio.ErrBufferFull) {
			line = strings.ToValidUTF8(line[:min(len(line), cutLine)], "") + " [cut]"
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
		if len(raw) > 0 {
			f(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Usage is what a server's containers take, together.
type Usage struct {
	// State is that of the newest: running, stopped, paused, restarting or missing.
	State   string `json:"state"`
	Running int    `json:"running"`
	// CPUPercent is 100 for one core.
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryBytes uint64  `json:"memory_bytes"`
	// ReceivedBytes and SentBytes count since the start.
	ReceivedBytes uint64 `json:"received_bytes"`
	SentBytes     uint64 `json:"sent_bytes"`
}

func word(state container.ContainerState) string {
	if state == container.StateRunning || state == container.StatePaused || state == container.StateRestarting {
		return string(state)
	}
	return "stopped"
}

// sampleTime is how long CPU use is watched for.
const sampleTime = 250 * time.Millisecond

// ServiceUsage measures a service.
func (d *Docker) ServiceUsage(ctx context.Context, state live.State) (*Usage, error) {
	return d.usage(ctx, serviceLabels(state))
}

// OnDemandUsage measures all the containers that connections have of a server.
func (d *Docker) OnDemandUsage(ctx context.Context, user User) (*Usage, error) {
	return d.usage(ctx, user.labels())
}

func (u User) labels() map[string]string {
	labels := map[string]string{labelKind: kindOnDemand, labelScope: string(u.Scope), labelName: u.Name}
	if u.Dir != "" {
		labels[labelDir] = u.Dir
	}
	return labels
}

func (d *Docker) usage(ctx context.Context, labels map[string]string) (*Usage, error) {
	api, found, err := d.find(ctx, labels)
	if err != nil || len(found) == 0 {
		return &Usage{State: "missing"}, err
	}
	u := &Usage{State: word(found[0].State)}
	var mu sync.Mutex
	return u, each(found, func(c container.Summary) error {
		if c.State != container.StateRunning {
			return nil
		}
		first, err := sample(ctx, api, c.ID)
		time.Sleep(sampleTime)
		second, again := sample(ctx, api, c.ID)
		if cmp.Or(err, again) != nil || second.CPUStats.CPUUsage.TotalUsage < first.CPUStats.CPUUsage.TotalUsage || !second.Read.After(first.Read) {
			return ctx.Err() // It has ended meanwhile.
		}
		mu.Lock()
		defer mu.Unlock()
		u.Running++
		u.CPUPercent += math.Round(1000*float64(second.CPUStats.CPUUsage.TotalUsage-first.CPUStats.CPUUsage.TotalUsage)/float64(second.Read.Sub(first.Read))) / 10
		// As in docker stats, files that are only cached do not count.
		memory := second.MemoryStats
		u.MemoryBytes += memory.Usage - min(memory.Usage, cmp.Or(memory.Stats["total_inactive_file"], memory.Stats["inactive_file"]))
		for _, network := range second.Networks {
			u.ReceivedBytes, u.SentBytes = u.ReceivedBytes+network.RxBytes, u.SentBytes+network.TxBytes
		}
		return nil
	})
}

func sample(ctx context.Context, api *client.Client, id string) (stats container.StatsResponse, err error) {
	response, err := api.ContainerStats(ctx, id, client.ContainerStatsOptions{})
	if err != nil {
		return stats, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&stats)
	return stats, err
}
