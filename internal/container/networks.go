package container

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/schema"
)

// compareNetworks plans to create the networks that are missing, and to remove those of ours that nothing needs.
func (w *work) compareNetworks(ctx context.Context, s *sight) error {
	var diags diag.List
	wanted := map[string]bool{}
	for _, g := range w.request.Goals {
		c := g.Spec.Launch.Container
		driver := cmp.Or(c.Word("network.mode"), "bridge")
		for _, name := range c.Words("network.networks") {
			switch i := slices.IndexFunc(s.networks, func(n network.Summary) bool { return n.Name == name }); {
			case i < 0 && !wanted[name]:
				w.missing[name] = driver
				w.steps = append(w.steps, &live.Step{Action: plan.Create, Cause: plan.Config, Kind: "network", Scope: g.Spec.Scope, Name: name, Summary: driver})
			case driver == "overlay" && (i < 0 && w.missing[name] != driver || i >= 0 && s.networks[i].Driver != driver):
				diags.Fail(g.At("network.networks"), fmt.Sprintf("%q is not an overlay network", name), "Name another, or remove mode.")
			}
			wanted[name] = true
		}
	}
	going := slices.Clone(w.leftovers)
	for _, service := range w.services {
		if service.old != nil {
			going = append(going, service.old.ID)
		}
	}
	slices.SortFunc(s.networks, func(a, b network.Summary) int { return cmp.Compare(a.Name, b.Name) })
	for _, n := range s.networks {
		scope := schema.Scope(n.Labels[labelScope])
		joins := func(l *schema.Launch) bool { return slices.Contains(l.Container.Words("network.networks"), n.Name) }
		// It goes with the last server that joins it, since no note would make a later plan look.
		covered := slices.ContainsFunc(w.request.Leaving, joins) || w.request.Whole && w.request.Covers(scope, n.Labels[labelName], claimOf(n.Labels))
		if !covered || wanted[n.Name] || slices.ContainsFunc(w.request.Staying, joins) || n.Labels[labelUser] != w.User() {
			continue
		}
		// The engine would remove it from under a container that is stopped.
		members, err := w.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("network", n.Name, n.ID)})
		if err != nil {
			return err
		}
		staying := 0
		for _, member := range members.Items {
			if !slices.Contains(going, member.ID) {
				staying++
			}
		}
		if staying == 0 {
			w.unused = append(w.unused, n.ID)
			w.steps = append(w.steps, &live.Step{Action: plan.Delete, Cause: plan.Config, Kind: "network", Scope: scope, Name: n.Name, Summary: n.Driver, Reason: "no server needs it", ID: n.ID})
		}
	}
	return diags.Err()
}

func (w *work) createNetworks(ctx context.Context) error {
	for _, g := range w.request.Goals {
		for _, name := range g.Spec.Launch.Container.Words("network.networks") {
			if w.missing[name] == "" || slices.Contains(w.made, name) {
				continue
			}
			labels := w.labels(g.Claim)
			labels[labelScope], labels[labelName] = string(g.Spec.Scope), g.Spec.Name
			if _, err := w.api.NetworkCreate(ctx, name, client.NetworkCreateOptions{Driver: w.missing[name], Attachable: true, Labels: labels}); err != nil {
				return diag.Docker.Mark(fmt.Errorf("cannot create the network %q: %s", name, reason(err)))
			}
			w.made = append(w.made, name)
		}
	}
	return nil
}

func (w *work) removeNetworks(ctx context.Context, networks []string) error {
	return each(networks, func(name string) error {
		if _, err := w.api.NetworkRemove(ctx, name, client.NetworkRemoveOptions{}); err != nil && !errdefs.IsNotFound(err) {
			return diag.Docker.Mark(fmt.Errorf("cannot remove a network: %s", reason(err)))
		}
		return nil
	})
}
