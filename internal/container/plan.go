package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// trialMark is in the name of a service's container until its apply has succeeded. One that a later plan finds is left over.
const trialMark = ".new-"

// work is the plan for one engine.
type work struct {
	*Docker
	api      *client.Client
	request  live.Request
	steps    []*live.Step
	warnings diag.List

	pulls    []string
	services []*service
	// leftovers are containers that go without being kept for an undo, and stale the leases of those that are gone.
	leftovers []string
	stale     []*lease
	// missing gives the driver of each network to create, and unused lists those to remove.
	missing      map[string]string
	made, unused []string
}

func (w *work) Steps() []*live.Step { return w.steps }
func (w *work) Warnings() diag.List { return w.warnings }

// Plan implements live.Runtime.
func (d *Docker) Plan(r live.Request) (live.Work, error) {
	w, needed := &work{Docker: d, request: r, missing: map[string]string{}}, len(r.Goals) > 0 || r.Had
	// A launcher of user scope may not know its configuration, so any that uses Docker clears up after it.
	w.stale = slices.DeleteFunc(d.abandoned(), func(l *lease) bool {
		return !r.Covers(l.Scope, l.Name, r.Owner) || l.Dir != r.Owner.Dir && (l.Dir != "" || !needed && !r.Changes(l.Scope, l.Name))
	})
	if !needed && len(w.stale) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	err := w.compare(ctx)
	if err == nil {
		return w, nil
	}
	diags, worded := errors.AsType[diag.List](err)
	if !worded {
		diags.Add(diag.Docker.Mark(fmt.Errorf("the Docker engine at %s failed: %s", d.Endpoint(), reason(err))))
	}
	if w.api == nil && !needed {
		diags[0].Severity, diags[0].Summary = diag.Warning, diags[0].Summary+", so it is not known whether a container was left behind"
	} else if w.api == nil || !worded {
		diags[0].Detail = strings.TrimSpace(diags[0].Detail + "\nTo get the rest done meanwhile, pass --skip-provider docker.")
	}
	return nil, diags
}

func (w *work) compare(ctx context.Context) error {
	s, err := w.see(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(s.containers, func(a, b container.Summary) int { return slices.Compare(a.Names, b.Names) })
	enforce, problems := newEnforcer(ctx, w.api), w.checkPorts()
	current := w.sort(s)
	for _, g := range w.request.Goals {
		c, key := g.Spec.Launch.Container, User{Scope: g.Spec.Scope, Name: g.Spec.Name}
		if !isService(c) {
			if w.needImage(s, c.Image) {
				w.steps = append(w.steps, &live.Step{Action: plan.Pull, Cause: plan.Config, Kind: "image", Scope: key.Scope, Name: key.Name, Summary: c.Image})
			}
		} else {
			found := current[key]
			if delete(current, key); !w.judge(s, g, found) {
				continue
			}
		}
		if err := enforce.check(key.Name, c, g.At); err != nil {
			if _, worded := errors.AsType[diag.List](err); !worded {
				return err
			}
			problems.Add(err)
		}
		w.warnVolumes(g)
	}
	for _, found := range slices.SortedFunc(maps.Values(current), func(a, b *container.InspectResponse) int { return cmp.Compare(a.Name, b.Name) }) {
		w.retire(found)
	}
	problems.Add(w.compareNetworks(ctx, s))
	slices.SortStableFunc(w.steps, func(a, b *live.Step) int { return cmp.Compare(a.Scope, b.Scope) })
	return problems.Err()
}

// sort plans the removal of orphans and of what an apply left over, and returns the services' containers.
func (w *work) sort(s *sight) map[User]*container.InspectResponse {
	current := map[User]*container.InspectResponse{}
	for _, c := range s.containers {
		key, name := User{Scope: schema.Scope(c.Labels[labelScope]), Name: c.Labels[labelName]}, strings.TrimPrefix(append(c.Names, "")[0], "/")
		drop := &live.Step{Action: plan.Delete, Cause: plan.Drift, Kind: "container", Scope: key.Scope, Name: key.Name, Summary: name, ID: c.ID}
		inspected, mine := s.inspected.Load(c.ID)
		wanted := slices.ContainsFunc(w.request.Goals, func(g *live.Goal) bool { return g.Spec.Scope == key.Scope && g.Spec.Name == key.Name })
		switch {
		// A lease is locked before its container is made, but may have been looked at earlier still.
		case c.Labels[labelKind] == kindOnDemand && slices.ContainsFunc(w.stale, func(l *lease) bool { return l.Container == name && l.free() }):
			drop.Reason = "an orphan: its launcher is gone"
		case !mine || !wanted && !w.request.Covers(key.Scope, key.Name, claimOf(c.Labels)):
			continue
		case strings.Contains(name, trialMark) || current[key] != nil:
			drop.Reason = "left by an apply that did not end"
		default:
			current[key] = inspected.(*container.InspectResponse)
			continue
		}
		w.steps, w.leftovers = append(w.steps, drop), append(w.leftovers, c.ID)
	}
	return current
}

// needImage reports whether an image is missing, and then has it pulled.
func (w *work) needImage(s *sight, image string) bool {
	if s.image(image) == "" && !slices.Contains(w.pulls, image) {
		w.pulls = append(w.pulls, image)
	}
	return s.image(image) == ""
}

// checkPorts refuses two services on one port.
func (w *work) checkPorts() (diags diag.List) {
	taken := map[string]*live.Goal{}
	for _, g := range w.request.Goals {
		port := g.Spec.Launch.Container.Word("service.host_port")
		if other := taken[port]; other != nil && port != "" {
			diags.Fail(g.At("service.host_port"), fmt.Sprintf("port %s is taken by server %q of %s scope", port, other.Spec.Name, other.Spec.Scope), "Give one of them another host_port.")
		}
		taken[port] = g
	}
	return diags
}

// warnVolumes points out a volume that was probably meant as a folder.
func (w *work) warnVolumes(g *live.Goal) {
	for _, text := range g.Spec.Launch.Container.Values("mounts") {
		if m, _ := schema.ParseMount(text.Fill("/")); m.IsVolume() && !text.Sensitive() && g.Spec.Config != "" && disk.Exists(filepath.Join(g.Spec.Config, m.Source)) {
			w.warnings.Warn(g.At("mounts"), fmt.Sprintf("server %q mounts the volume %q, not the project's folder of that name", g.Spec.Name, m.Source), fmt.Sprintf("For the folder, write ./%s.", m.Source))
		}
	}
}
