package catalog

import (
	"slices"

	"github.com/mcpform/mcpform/schema"
)

// Reach is what a way asks of the machine when every input is given. An input stands as <KEY>.
type Reach struct {
	// Mounts holds a container's volumes, and Flags its other settings, as flags of docker run.
	Mounts, Flags []string
	// SecretArgs lists the secret inputs that would be in the server's arguments.
	SecretArgs []string
}

// Reach returns what the way can ask for. Runs has only what it asks for with no optional input.
func (w *Way) Reach() (reach Reach) {
	if w.Obstacle != "" {
		return reach
	}
	values := map[string][]*schema.Text{}
	for _, in := range w.Inputs {
		if in.Default == nil {
			values[in.Key] = []*schema.Text{schema.Reference(schema.Kind_ENV, in.Key)}
		}
	}
	f := &filler{way: w, Answers: Answers{Values: values}}
	launch := f.run()
	if f.obstacle != "" { // Some input cannot be a reference.
		f = &filler{way: w}
		launch = f.run()
	}
	for _, s := range launch.GetContainer().GetSettings() {
		if s.Name == "mounts" {
			reach.Mounts = append(reach.Mounts, outline(s.Value))
		} else {
			reach.Flags = append(reach.Flags, flagOf(s)+outline(s.Value))
		}
	}
	reach.SecretArgs = slices.Compact(slices.Sorted(slices.Values(f.exposed)))
	return reach
}
