package launch

import (
	"context"
	"maps"
	"slices"
)

// ProfileSecrets resolves the secrets of a spec that has a profile.
func (l *Launch) ProfileSecrets(ctx context.Context) (map[string]string, error) {
	r, declared, values := &resolver{Launch: l, ctx: ctx}, l.Launch.Profile.Secrets, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		values[name] = r.text(name, declared[name])
	}
	return values, r.problems.Err()
}
