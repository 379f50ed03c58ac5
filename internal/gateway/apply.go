package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/live"
)

// Steps implements live.Work.
func (w *work) Steps() (steps []*live.Step) {
	for _, t := range w.tasks {
		steps = append(steps, t.Step)
	}
	return steps
}

// Warnings implements live.Work.
func (*work) Warnings() diag.List { return nil }

// each does something with every task, up to the first error or until the user gives up.
func (w *work) each(do func(context.Context, *task) error) error {
	if len(w.tasks) == 0 {
		return nil
	}
	ctx, cancel := w.interruptible()
	defer cancel()
	for _, t := range w.tasks {
		if err := do(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// Prepare implements live.Work: it gets the secrets' values.
func (w *work) Prepare() error {
	return w.each(func(ctx context.Context, t *task) (err error) {
		if !t.copies {
			return nil
		}
		t.secrets, err = w.Resolve(ctx, t.spec)
		for name, value := range t.secrets {
			if err == nil && (value == "" || strings.ContainsAny(value, "\r\n")) {
				err = diag.New(fmt.Sprintf("the secret %q of gateway %q is empty or has a line break", name, t.Name), "Docker's store takes one line.")
			}
		}
		return err
	})
}

// Begin implements live.Work. Secrets come after all profiles, since the values that they replace cannot be put back.
func (w *work) Begin() error {
	for _, stage := range []func(context.Context, *task) error{w.importProfile, w.copySecrets, w.cycle} {
		if err := w.each(stage); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) importProfile(ctx context.Context, t *task) error {
	if t.write == "" {
		return nil
	}
	// A vault may have kept the apply waiting.
	if now, err := w.Show(ctx, t.profile().Id); err != nil {
		return err
	} else if (now == nil) != (t.found == nil) || now != nil && now.Text != t.found.Text {
		return diag.New(fmt.Sprintf("the profile %q has changed since the plan", t.profile().Id), "Run the command again to see the new plan.")
	}
	t.written = true
	return w.put(ctx, t.write)
}

func (*work) copySecrets(ctx context.Context, t *task) error {
	for _, name := range slices.Sorted(maps.Keys(t.secrets)) {
		if err := setSecret(ctx, name, t.secrets[name]); err != nil {
			return err
		}
	}
	return nil
}

// cycle stops and starts services. All that stop do so first, since a port may pass from one profile to another.
func (w *work) cycle(ctx context.Context, t *task) error {
	for _, other := range w.tasks {
		if other.halts && !other.halted {
			other.halted, other.was = true, w.Service(other.profile().Id)
			if err := w.stop(other.profile().Id); err != nil {
				return err
			}
		}
	}
	if !t.runs {
		return nil
	}
	t.started = true
	return w.start(ctx, t.spec, t.profile().Port)
}

// Undo implements live.Work.
func (w *work) Undo() (err error) {
	ctx := context.Background()
	for _, t := range w.tasks {
		if t.started {
			err = errors.Join(err, w.stop(t.profile().Id))
		}
		if t.written && t.found != nil {
			err = errors.Join(err, w.putBack(ctx, t.found))
		} else if t.written {
			err = errors.Join(err, remove(ctx, t.profile().Id))
		}
	}
	for _, t := range w.tasks {
		if t.was.Running {
			err = errors.Join(err, w.start(ctx, t.spec, t.was.Port))
		}
	}
	return err
}

// putBack imports a profile as it was found, unless the import that was to replace it has changed nothing.
func (w *work) putBack(ctx context.Context, found *Found) error {
	if now, _ := w.Show(ctx, found.Id); now != nil && now.Text == found.Text {
		return nil
	}
	return w.put(ctx, found.Text)
}

// Finish implements live.Work. Profiles go last, since docker mcp edits the file of a client that still names one.
func (w *work) Finish() (err error) {
	for _, t := range w.tasks {
		if t.removes {
			err = errors.Join(err, remove(context.Background(), t.profile().Id))
		}
	}
	return err
}
