package container

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"
	"github.com/moby/moby/api/types/container"

	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// service is a change of one long-lived container.
type service struct {
	*live.Step
	// old is nil if there is none. image is what a new one is made from.
	old   *container.InspectResponse
	image string

	contents *Contents
	// trial is the name of the new container, and touched says that something was asked of the old one.
	trial   string
	touched bool
}

func (s *service) makesContainer() bool { return s.Action == plan.Create || s.Action == plan.Replace }

func runs(c *container.InspectResponse) bool {
	return c.State.Running && !c.State.Paused && !c.State.Restarting
}

func (w *work) stateOf(c *container.InspectResponse) *live.State {
	labels := c.Config.Labels
	spec := w.request.Applied(schema.Scope(labels[labelScope]), labels[labelName], labels[labelDigest])
	return &live.State{Spec: spec, Claim: claimOf(labels), Stopped: !runs(c), Version: c.Image}
}

func (w *work) add(s *service) {
	if s.Kind = kindService; s.old != nil {
		s.ID = s.old.ID
	}
	w.steps, w.services = append(w.steps, s.Step), append(w.services, s)
}

// retire plans the removal of a service that is not wanted.
func (w *work) retire(old *container.InspectResponse) {
	labels := old.Config.Labels
	w.add(&service{old: old, Step: &live.Step{
		Action: plan.Delete, Cause: plan.Config, Scope: schema.Scope(labels[labelScope]), Name: labels[labelName], Before: w.stateOf(old), Summary: old.Config.Image,
	}})
}

// judge compares a service with its container, which may be nil, and reports whether it has to change.
func (w *work) judge(seen *sight, g *live.Goal, old *container.InspectResponse) bool {
	c := g.Spec.Launch.Container
	s := &service{old: old, image: c.Image, Step: &live.Step{Cause: plan.Config, Scope: g.Spec.Scope, Name: g.Spec.Name, After: &g.State}}
	if g.Version != "" && seen.image(g.Version) != "" && g.Version != seen.image(c.Image) {
		s.image = g.Version
	}
	switch {
	case old != nil:
		s.Before = w.stateOf(old)
		s.decide(g, seen.image(s.image))
	case g.Halt:
	case w.request.Applied(s.Scope, s.Name, g.Claim.Digest) != nil:
		s.Action, s.Cause, s.Reason = plan.Create, plan.Drift, "its container is missing"
	default:
		s.Action = plan.Create
	}
	if s.Action == "" {
		return false
	}
	if s.makesContainer() && w.needImage(seen, s.image) {
		s.Reason = strings.TrimPrefix(s.Reason+"; pulls the image", "; ")
	}
	w.add(s)
	return true
}

// decide chooses the action on a container that is there. image is the id that it should be on, or "" if that is not known.
func (s *service) decide(g *live.Goal, image string) {
	c, old := g.Spec.Launch.Container, s.old
	differing, inPlace := compareHost(c, old)
	// What differs from the applied spec too has been changed by hand.
	byHand := differing
	if s.Before.Spec != nil {
		byHand, _ = compareHost(s.Before.Spec.Launch.Container, old)
	}
	moved := image != "" && image != old.Image
	switch {
	case g.Halt:
		if old.State.Running {
			s.Action = plan.Stop
		}
	case g.Afresh, s.Before.Claim.Digest != g.Claim.Digest:
		s.Action = plan.Replace
	case moved:
		s.Action, s.Cause, s.Reason = plan.Replace, plan.Drift, "its container is on another image"
		s.Drift = append([]plan.Field{{Path: "image_id", Before: shortID(old.Image), After: shortID(image)}}, differing...)
	case differing != nil:
		if s.Action, s.Drift = plan.Replace, differing; inPlace && runs(old) && !g.Stopped {
			s.Action = plan.Update
		}
		if byHand != nil {
			s.Cause, s.Reason = plan.Drift, "changed by hand since the last apply"
		}
	case g.Stopped && old.State.Running:
		s.Action = plan.Stop
	case !g.Stopped && !runs(old):
		s.Action, s.Cause, s.Reason = plan.Start, plan.Drift, "its container is "+word(old.State.Status)
	}
}

func shortID(id string) string { return id[:min(len(id), len("sha256:")+12)] }

// compareHost returns what differs of all that can be changed in a running container, and whether
// the engine can change it back: it moves a limit, but removes none, so nor could it undo adding one.
func compareHost(c *schema.Container, found *container.InspectResponse) (fields []plan.Field, inPlace bool) {
	want, _ := resources(c) // The provider has checked them.
	have := found.HostConfig
	inPlace = true
	limit := func(path string, before, after int64, show func(int64) string) {
		if before = max(before, 0); before == after {
			return
		}
		field := plan.Field{Path: path}
		if before > 0 {
			field.Before = show(before)
		}
		if after > 0 {
			field.After = show(after)
		}
		fields, inPlace = append(fields, field), inPlace && before > 0 && after > 0
	}
	size := func(n int64) string {
		return units.CustomSize("%.6g%s", float64(n), 1024, []string{"", "k", "m", "g", "t"})
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	limit("limits.memory", have.Memory, want.Memory, size)
	limit("limits.cpus", have.NanoCPUs, want.NanoCPUs, func(n int64) string { return strconv.FormatFloat(float64(n)/1e9, 'f', -1, 64) })
	limit("limits.pids", *cmp.Or(have.PidsLimit, new(int64)), *cmp.Or(want.PidsLimit, new(int64)), count)
	if have.Memory == want.Memory && have.MemorySwap > 0 { // An engine that cannot limit swap says -1.
		limit("memory_swap", have.MemorySwap, want.MemorySwap, size)
	}
	limit("memory_reservation", have.MemoryReservation, 0, size)
	limit("cpu_shares", have.CPUShares, 0, count)
	limit("blkio_weight", int64(have.BlkioWeight), 0, count)
	if have.NanoCPUs == 0 { // Podman reports one limit in both ways.
		limit("cpu_quota", have.CPUQuota, 0, count)
		limit("cpu_period", have.CPUPeriod, 0, count)
	}
	differs := func(path, before, after string) {
		if before != after {
			fields = append(fields, plan.Field{Path: path, Before: before, After: after})
		}
	}
	differs("restart", string(have.RestartPolicy.Name), string(restartPolicy.Name))
	adjustable := len(fields)
	differs("cpuset", have.CpusetCpus+have.CpusetMems, "")
	if named := c.Words("network.networks"); named != nil || len(found.NetworkSettings.Networks) != 1 && c.Word("network.mode") == "" {
		differs("networks", strings.Join(slices.Sorted(maps.Keys(found.NetworkSettings.Networks)), ", "), strings.Join(slices.Sorted(slices.Values(networks(c))), ", "))
	}
	return fields, inPlace && len(fields) == adjustable
}

// restartPolicy brings a service back after a crash or a reboot, but not after mcpform stop.
var restartPolicy = container.RestartPolicy{Name: container.RestartPolicyUnlessStopped}
