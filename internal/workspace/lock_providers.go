package workspace

import (
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// noteProviders has the loads that follow note the program of each outside provider. Only one that is not chosen, or is
// pinned here and not to be upgraded, is held to its pin.
func (l *locker) noteProviders() error {
	l.programs = map[string]string{}
	hold := l.survey.Vet
	l.survey.Vet = func(name, program string) (err error) {
		if builds, _ := l.pins.Builds(name); !l.chosen(name) || !l.Upgrade && builds.Has(engine.Platform) {
			err = hold(name, program)
		}
		if err == nil {
			l.programs[name], err = engine.ProgramDigest(program)
		}
		return err
	}
	return nil
}

// pinProviders pins the outside providers' programs: for the team, unless only personal servers use them.
func (l *locker) pinProviders() error {
	servers := l.desired.All()
	for _, name := range sortedSet(slices.Concat(slices.Collect(maps.Keys(l.programs)), l.pins.Shared.Keys(record.Providers), l.pins.Personal.Keys(record.Providers))) {
		builds, _ := l.pins.Builds(name)
		digest := l.programs[name]
		before, _ := builds.Get(engine.Platform).(string)
		switch {
		case !l.chosen(name) || len(l.survey.Scopes) < len(schema.Scopes):
			continue
		case digest != before:
			l.out.Pins = append(l.out.Pins, Pinned{"provider", name, engine.Platform, before, digest})
		}
		if before != "" && digest != before {
			builds = nil // The other platforms' builds are of the old version.
		}
		l.pins.Personal.Set(record.Providers, name, nil)
		l.pins.Shared.Set(record.Providers, name, nil)
		if pins := l.pins.Personal; digest != "" {
			if slices.ContainsFunc(servers, func(s *config.Server) bool { return s.Provider == name && !s.Personal() }) {
				pins = l.pins.Shared
			}
			pins.Set(record.Providers, name, builds.With(engine.Platform, digest).Sorted())
		}
	}
	return nil
}
