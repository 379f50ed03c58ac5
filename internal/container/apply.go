package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/plan"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

// Prepare resolves the services' secrets, and pulls.
func (w *work) Prepare() (err error) {
	if len(w.steps) == 0 {
		return nil
	}
	ctx, cancel := w.Interruptible()
	defer cancel()
	for _, s := range w.services {
		if s.makesContainer() {
			if s.contents, err = w.Resolve(ctx, s.After.Spec); err != nil {
				return err
			}
		}
	}
	return each(w.pulls, func(image string) error { return pull(ctx, w.api, image, w.Progress) })
}

// Begin stops all that is in the way, which frees its ports, and then brings up the goals side by side.
func (w *work) Begin() error {
	if len(w.steps) == 0 {
		return nil
	}
	ctx, cancel := w.Interruptible()
	defer cancel()
	err := cmp.Or(each(w.leftovers, func(id string) error { return remove(ctx, w.api, id) }), w.createNetworks(ctx))
	if err == nil {
		err = each(w.services, func(s *service) error {
			if s.old == nil || !s.old.State.Running || s.Action == plan.Update || s.Action == plan.Start {
				return nil
			}
			s.touched = true
			// An undo must not find it still stopping.
			if _, err := w.api.ContainerStop(context.WithoutCancel(ctx), s.old.ID, client.ContainerStopOptions{}); err != nil {
				return diag.Docker.Mark(fmt.Errorf("cannot stop server %q: %s", s.Name, reason(err)))
			}
			return nil
		})
	}
	if err == nil {
		// The first failure ends the wait for the others, and is the one to tell.
		racing, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		_ = each(w.services, func(s *service) error {
			if err := w.bringUp(racing, s); err != nil {
				fail(err)
			}
			return nil
		})
		err = context.Cause(racing)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func (w *work) bringUp(ctx context.Context, s *service) error {
	if s.After == nil || s.Action == plan.Stop || ctx.Err() != nil {
		return nil
	}
	// A request that is given up may still be carried out, after the undo.
	certain, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	spec := s.After.Spec
	contents := cmp.Or(s.contents, &Contents{Mask: new(mask.Masker).Message})
	if s.Action == plan.Update {
		s.touched = true
		limits, _ := resources(spec.Launch.Container)
		if _, err := w.api.ContainerUpdate(certain, s.old.ID, client.ContainerUpdateOptions{Resources: &limits, RestartPolicy: &restartPolicy}); err != nil {
			return diag.Docker.Mark(fmt.Errorf("cannot update server %q: %s", s.Name, reason(err)))
		}
		return w.await(ctx, s.old.ID, spec)
	}
	if !s.After.Stopped && (s.makesContainer() || !s.old.State.Running) {
		if err := w.checkFree(spec); err != nil {
			return err
		}
		w.Progress("Starting " + s.Name)
	}
	var id string
	var err error
	if s.makesContainer() {
		id, err = w.createService(certain, s)
	} else {
		id, s.touched = s.old.ID, true
	}
	switch {
	case err != nil, s.After.Stopped:
	case !s.makesContainer() && s.old.State.Paused:
		_, err = w.api.ContainerUnpause(certain, id, client.ContainerUnpauseOptions{})
	case !s.makesContainer() && s.old.State.Restarting:
		_, err = w.api.ContainerRestart(certain, id, client.ContainerRestartOptions{})
	default:
		_, err = w.api.ContainerStart(certain, id, client.ContainerStartOptions{})
	}
	if err != nil {
		return contents.failure(s.Name, err)
	} else if s.After.Stopped {
		return nil
	}
	return w.await(ctx, id, spec)
}

// name returns what a service's container is called, the same across upgrades.
func (w *work) name(s *service) string {
	if s.old != nil {
		return strings.TrimPrefix(s.old.Name, "/")
	}
	claim := s.After.Claim
	if claim.Personal {
		claim.Owner = claim.Dir
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{w.User(), claim.Owner, string(s.Scope), s.Name}, "\x00")))
	return fmt.Sprintf("mcpform-%s-%x", config.Label(s.Name), sum[:4])
}

func (w *work) createService(ctx context.Context, s *service) (string, error) {
	labels := w.labels(s.After.Claim)
	labels[labelKind], labels[labelScope], labels[labelName] = kindService, string(s.Scope), s.Name
	options, err := s.contents.options(w.name(s)+trialMark+strings.ToLower(rand.Text()[:6]), labels)
	if err != nil {
		return "", err
	}
	image, err := w.api.ImageInspect(ctx, s.image)
	if err != nil {
		return "", err
	}
	host := options.HostConfig
	options.Config.Image, host.RestartPolicy = s.image, restartPolicy
	host.LogConfig = container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "10m", "max-file": "2"}}
	// The volumes that the image asks for get names, so that the next container finds their data.
	if image.Config != nil {
		for target := range image.Config.Volumes {
			if target = path.Clean(target); !slices.ContainsFunc(host.Mounts, func(m mount.Mount) bool { return m.Target == target }) {
				sum := sha256.Sum256([]byte(target))
				host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Source: fmt.Sprintf("%s-%x", w.name(s), sum[:4]), Target: target})
			}
		}
	}
	s.trial = options.Name
	return create(ctx, w.api, s.contents.Container, options, config.Label(s.Name))
}

// Undo removes the new containers, and puts the old ones as they were.
func (w *work) Undo() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	removed := each(w.services, func(s *service) error {
		if s.trial == "" {
			return nil
		}
		return remove(ctx, w.api, s.trial)
	})
	revived := each(w.services, func(s *service) (err error) {
		switch {
		case !s.touched:
		case s.Action == plan.Update:
			was := s.old.HostConfig
			limits := &container.Resources{Memory: was.Memory, MemorySwap: was.MemorySwap, NanoCPUs: was.NanoCPUs, PidsLimit: was.PidsLimit}
			_, err = w.api.ContainerUpdate(ctx, s.old.ID, client.ContainerUpdateOptions{Resources: limits, RestartPolicy: &was.RestartPolicy})
		case !s.old.State.Running:
			_, err = w.api.ContainerStop(ctx, s.old.ID, client.ContainerStopOptions{})
		case s.Action != plan.Start:
			if _, err = w.api.ContainerStart(ctx, s.old.ID, client.ContainerStartOptions{}); err == nil && s.Before.Spec != nil && !s.Before.Stopped {
				brief, cancel := context.WithTimeout(ctx, patience/2)
				defer cancel()
				_ = w.await(brief, s.old.ID, s.Before.Spec) // It runs, and may not have answered before either.
			}
		}
		return err
	})
	err := cmp.Or(removed, revived, w.removeNetworks(ctx, w.made))
	if err == nil {
		return nil
	}
	// An engine that is shutting down gives odd errors on the connections that it has, and takes no new one.
	_ = w.api.Close()
	if _, down := w.api.Ping(ctx, client.PingOptions{}); down != nil {
		return errors.New("the engine no longer answers")
	}
	return errors.New(reason(err))
}

// Finish removes the old containers, and gives the new ones their names.
func (w *work) Finish() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	for _, l := range w.stale {
		// A launcher locks its lease just after it has written it.
		if info, err := os.Stat(l.path); err == nil && time.Since(info.ModTime()) > time.Second {
			_ = os.Remove(l.path)
		}
	}
	err := each(w.services, func(s *service) (err error) {
		if s.Action == plan.Delete || s.Action == plan.Replace {
			err = remove(ctx, w.api, s.old.ID)
		}
		if err == nil && s.trial != "" {
			_, err = w.api.ContainerRename(ctx, s.trial, client.ContainerRenameOptions{NewName: w.name(s)})
		}
		if err != nil {
			return fmt.Errorf("cannot clear up after server %q: %s", s.Name, reason(err))
		}
		return nil
	})
	return cmp.Or(err, w.removeNetworks(ctx, w.unused))
}
