package container

import (
	"cmp"
	"context"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"

	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/record"
)

// sight is what the engine has.
type sight struct {
	containers []container.Summary
	// inspected holds the containers of the configuration's services, by id.
	inspected sync.Map
	// images holds the id, or "", by name.
	images   sync.Map
	networks []network.Summary
}

type look func() (*sight, error)

// Look implements live.Runtime.
func (d *Docker) Look(mine func(record.Claim) bool) live.Look {
	l := look(sync.OnceValues(func() (*sight, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
		defer cancel()
		api, err := d.connect(ctx)
		if err != nil {
			return nil, err
		}
		s := &sight{}
		var group errgroup.Group
		group.Go(func() error {
			listed, err := api.NetworkList(ctx, client.NetworkListOptions{})
			s.networks = listed.Items
			return err
		})
		group.Go(func() error {
			listed, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: d.usersOwn()})
			s.containers = listed.Items
			// These are quick, so a few connections that are used again do better than one for each.
			return cmp.Or(err, some(4, listed.Items, func(c container.Summary) error {
				if c.Labels[labelKind] != kindService || !mine(claimOf(c.Labels)) {
					return nil
				}
				inspected, err := api.ContainerInspect(ctx, c.ID, client.ContainerInspectOptions{})
				if errdefs.IsNotFound(err) {
					return nil
				}
				s.inspected.Store(c.ID, &inspected.Container)
				return cmp.Or(err, s.findImage(ctx, api, c.Image))
			}))
		})
		return s, group.Wait()
	}))
	go func() { _, _ = l() }()
	return l
}

func (s *sight) findImage(ctx context.Context, api *client.Client, name string) error {
	if _, known := s.images.LoadOrStore(name, ""); known || name == "" {
		return nil
	}
	id, err := imageID(ctx, api, name)
	s.images.Store(name, id)
	return err
}

func (s *sight) image(name string) string {
	id, _ := s.images.Load(name)
	return id.(string)
}

// see connects, and completes a look with the goals' images.
func (w *work) see(ctx context.Context) (*sight, error) {
	if w.request.Look == nil {
		w.request.Look = w.Look(w.request.Mine)
	}
	s, err := w.request.Look.(look)()
	if s != nil {
		w.api, _ = w.connect(ctx) // It has answered.
	}
	if err != nil {
		return nil, err
	}
	return s, each(w.request.Goals, func(g *live.Goal) error {
		return cmp.Or(s.findImage(ctx, w.api, g.Spec.Launch.Container.Image), s.findImage(ctx, w.api, g.Version))
	})
}
