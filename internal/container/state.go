package container

import (
	"context"

	"github.com/mcpform/mcpform/engine/live"
)

// Reach fails unless the engine answers.
func (d *Docker) Reach(ctx context.Context) error {
	_, err := d.connect(ctx)
	return err
}

// ServiceState returns what Usage.State would be, without taking the time to measure.
func (d *Docker) ServiceState(ctx context.Context, state live.State) (string, error) {
	_, found, err := d.find(ctx, serviceLabels(state))
	if err != nil || len(found) == 0 {
		return "missing", err
	}
	return word(found[0].State), nil
}
