package container

import (
	"context"
	"fmt"
	"os"
)

// Orphans names the on-demand containers whose launchers are gone, whichever configuration they were for. It does not reach the engine.
func (d *Docker) Orphans() (names []string) {
	for _, l := range d.abandoned() {
		names = append(names, l.Container)
	}
	return names
}

// RemoveOrphans removes those containers, and their leases.
func (d *Docker) RemoveOrphans(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	return each(d.abandoned(), func(l *lease) error {
		api, err := d.connect(ctx)
		if err != nil {
			return err
		}
		if err := remove(ctx, api, l.Container); err != nil {
			return fmt.Errorf("cannot remove the container %s: %s", l.Container, reason(err))
		}
		return os.Remove(l.path)
	})
}
