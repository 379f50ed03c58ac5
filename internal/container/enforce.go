package container

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// enforcer finds what an engine would ignore or refuse. It asks the engine once, and only about a container with demands.
type enforcer func() (client.SystemInfoResult, error)

func newEnforcer(ctx context.Context, api *client.Client) enforcer {
	return sync.OnceValues(func() (client.SystemInfoResult, error) { return api.Info(ctx, client.InfoOptions{}) })
}

func (ask enforcer) check(name string, c *schema.Container, at func(attribute string) diag.Position) error {
	var diags diag.List
	for _, setting := range c.Settings {
		word := setting.Value.Fill("")
		if !strings.HasPrefix(setting.Name, "limits.") && word != "overlay" {
			continue
		}
		engine, err := ask()
		if err != nil {
			return err
		}
		if why := lacks(engine.Info, setting.Name, word); why != "" {
			diags.Fail(at(setting.Name), fmt.Sprintf("this Docker engine cannot enforce %s of server %q", setting.Name, name), why+" Remove it, or use another engine.")
		}
	}
	return diags.Err()
}

// lacks says why an engine cannot enforce a setting, or returns "".
func lacks(info system.Info, name, value string) string {
	switch cpus, _ := strconv.ParseFloat(value, 64); {
	case name == "limits.memory" && !info.MemoryLimit, name == "limits.cpus" && !info.CPUCfsQuota, name == "limits.pids" && !info.PidsLimit:
		return "It has no cgroup controller for that, as with rootless Docker without cgroup v2."
	case name == "limits.cpus" && cpus > float64(info.NCPU):
		return fmt.Sprintf("It has only %d cores.", info.NCPU)
	case name == "limits.disk" && !hasQuotas(info):
		return fmt.Sprintf("Its storage driver, %s, has no quotas here. That takes btrfs, zfs, or overlay2 on XFS with project quotas.", info.Driver)
	case name == "network.mode" && info.Swarm.LocalNodeState != swarm.LocalNodeStateActive:
		return "Overlay networks need an engine that is in a swarm; see docker swarm init."
	}
	return ""
}

// hasQuotas lists the drivers that limit a container's size. Of the others, some take the option and ignore it.
func hasQuotas(info system.Info) bool {
	return slices.Contains([]string{"btrfs", "zfs", "devicemapper", "windowsfilter"}, info.Driver) ||
		info.Driver == "overlay2" && slices.Contains(info.DriverStatus, [2]string{"Backing Filesystem", "xfs"})
}
