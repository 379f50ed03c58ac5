package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-connections/nat"
	"github.com/docker/go-units"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Contents is a container with every reference resolved. It holds secrets.
type Contents struct {
	*schema.Container
	Args, Env []string
	// Mask hides them in a text.
	Mask func(string) string
}

// options returns what both kinds of container have.
func (c *Contents) options(name string, labels map[string]string) (client.ContainerCreateOptions, error) {
	config := &container.Config{Image: c.Image, Cmd: c.Args, Env: c.Env, User: c.Word("user"), Entrypoint: c.Words("entrypoint"), Labels: labels, ExposedPorts: network.PortSet{}}
	host := &container.HostConfig{
		Init: new(true), SecurityOpt: []string{"no-new-privileges"}, CapDrop: []string{"ALL"}, CapAdd: c.Words("cap_add"),
		NetworkMode: container.NetworkMode(networks(c.Container)[0]), ExtraHosts: c.Words("network.extra_hosts"), PortBindings: network.PortMap{},
	}
	var problems []error
	var err error
	host.Resources, err = resources(c.Container)
	if problems = append(problems, err); c.Word("limits.disk") != "" {
		host.StorageOpt = map[string]string{"size": c.Word("limits.disk")}
	}
	for _, word := range c.Words("network.dns") {
		address, err := netip.ParseAddr(word)
		host.DNS, problems = append(host.DNS, address), append(problems, err)
	}
	for _, word := range ports(c.Container) {
		mappings, err := nat.ParsePortSpec(word)
		problems = append(problems, err)
		for _, m := range mappings {
			port, badPort := network.ParsePort(string(m.Port))
			address, badAddress := netip.ParseAddr(cmp.Or(m.Binding.HostIP, loopback))
			config.ExposedPorts[port], problems = struct{}{}, append(problems, badPort, badAddress)
			host.PortBindings[port] = append(host.PortBindings[port], network.PortBinding{HostIP: address, HostPort: m.Binding.HostPort})
		}
	}
	for _, word := range c.Words("mounts") {
		m, ok := schema.ParseMount(word)
		switch mounted := (mount.Mount{Type: mount.TypeVolume, Source: m.Source, Target: path.Clean(m.Target), ReadOnly: !m.Writable}); {
		case !ok:
			problems = append(problems, errors.New("a mount is not SOURCE:/TARGET once its variables are filled in"))
		case m.IsVolume():
			host.Mounts = append(host.Mounts, mounted)
		default:
			// Unlike docker run -v, this does not make a missing folder, which would belong to root.
			mounted.Type, mounted.Source = mount.TypeBind, filepath.Clean(m.Source)
			host.Mounts = append(host.Mounts, mounted)
		}
	}
	return client.ContainerCreateOptions{Name: name, Config: config, HostConfig: host}, errors.Join(problems...)
}

func resources(c *schema.Container) (r container.Resources, err error) {
	memory, badMemory := units.RAMInBytes(cmp.Or(c.Word("limits.memory"), "0"))
	cpus, badCPUs := strconv.ParseFloat(cmp.Or(c.Word("limits.cpus"), "0"), 64)
	pids, badPids := strconv.ParseInt(cmp.Or(c.Word("limits.pids"), "0"), 10, 64)
	if r.Memory, r.MemorySwap, r.NanoCPUs = memory, memory, int64(math.Round(cpus*1e9)); pids > 0 {
		r.PidsLimit = &pids
	}
	return r, errors.Join(badMemory, badCPUs, badPids)
}

const loopback = "127.0.0.1"

// ports returns all that a container publishes, a service's own port included.
func ports(c *schema.Container) []string {
	published := c.Words("network.ports")
	if own := loopback + ":" + c.Word("service.host_port") + ":" + c.Word("service.port") + "/tcp"; isService(c) && c.Word("network.mode") != "host" && !slices.Contains(published, own) {
		published = append(published, own)
	}
	return published
}

func isService(c *schema.Container) bool { return c.Word("service.port") != "" }

// networks returns those that a container is in: the ones that it names, or else one of the engine's own.
func networks(c *schema.Container) []string {
	if named := c.Words("network.networks"); named != nil {
		return named
	}
	return []string{cmp.Or(c.Word("network.mode"), "bridge")}
}

// create makes a container in all its networks, where it goes by some further names.
func create(ctx context.Context, api *client.Client, c *schema.Container, options client.ContainerCreateOptions, aliases ...string) (id string, err error) {
	named := c.Words("network.networks")
	if named != nil {
		options.NetworkingConfig = &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{named[0]: {Aliases: aliases}}}
	}
	created, err := api.ContainerCreate(ctx, options)
	// Engines before version 25 take only one network at first.
	for i := 1; i < len(named) && err == nil; i++ {
		_, err = api.NetworkConnect(ctx, named[i], client.NetworkConnectOptions{Container: created.ID, EndpointConfig: &network.EndpointSettings{Aliases: aliases}})
	}
	return created.ID, err
}

// failure words an engine's refusal to make or start a server's container.
func (c *Contents) failure(name string, err error) error {
	if _, worded := errors.AsType[diag.List](err); worded {
		return err
	}
	text, advice := c.Mask(reason(err)), ""
	switch {
	case strings.Contains(text, "address already in use"), strings.Contains(text, "port is already allocated"):
		_, detail, _ := strings.Cut(text, "): ")
		text, advice = "a port that it needs is taken ("+cmp.Or(detail, text)+")", portAdvice
	case strings.Contains(text, "bind source path does not exist"):
		advice = "Create it, or correct mounts."
	case strings.Contains(text, "network") && strings.Contains(text, "not found"):
		advice = "Run mcpform apply, which creates the networks that are missing."
	}
	return diag.Docker.Mark(diag.New(fmt.Sprintf("cannot start the container of server %q: %s", name, text), advice))
}

const portAdvice = "Stop what listens there, or choose another host_port."
