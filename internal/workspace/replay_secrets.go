package workspace

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/internal/launch"
	"github.com/mcpform/mcpform/internal/traffic"
)

// namesIn returns the names of the secrets in some recorded messages.
func namesIn(frames iter.Seq[[]byte]) []string {
	names := map[string]bool{}
	for frame := range frames {
		_, _ = traffic.Reveal(frame, func(name string) (string, error) { names[name] = true; return "", nil })
	}
	return slices.Sorted(maps.Keys(names))
}

// replaySecrets holds the values of a replay's secrets, by their names in recordings.
type replaySecrets struct {
	ctx    context.Context
	home   *Workspace
	values map[string]string
	// given are those that the server is started with.
	given map[string]string
}

func (s *replaySecrets) resolve(name string) (value string, err error) {
	value, known := s.values[name]
	if !known {
		value, known = s.given[name]
	}
	switch kind, reference, _ := strings.Cut(name, ":"); {
	case known:
	case kind == "secret":
		value, err = s.home.ownResolver().Resolve(s.ctx, reference)
	case kind == "env" && !launcher.Withheld(reference):
		if value, known = os.LookupEnv(reference); !known {
			err = diag.New(fmt.Sprintf("the recording needs the variable %s, which is not set", reference), "")
		}
	default:
		err = diag.New(fmt.Sprintf("the recording needs %s, which is a secret that it does not keep", name), "Give the server as it was given then: its NAME, its command after --, or --url URL.")
	}
	if err == nil {
		s.values[name] = value
	}
	return value, err
}

// target puts the secrets back into a recording's own command or URL.
func (s *replaySecrets) target(t Target) (_ Target, err error) {
	t.Command = slices.Clone(t.Command)
	for i, word := range t.Command {
		if t.Command[i], err = traffic.RevealText(word, s.resolve); err != nil {
			return t, err
		}
	}
	t.URL, err = traffic.RevealText(t.URL, s.resolve)
	return t, err
}

// prepare resolves all that is to be sent, so that a replay does not stop half-way for a missing secret.
func (s *replaySecrets) prepare(p *Replay, l *launch.Launch) error {
	s.given = l.Known()
	defer func() { l.Log.Hide(slices.Collect(maps.Values(s.values))...) }()
	for frame := range p.client.Frames(true) {
		if _, err := traffic.Reveal(frame, s.resolve); err != nil {
			return err
		}
	}
	// The server may give away again what it did then. The choice of an import's author opens nothing.
	for _, name := range namesIn(p.client.Frames(false)) {
		if _, given := s.given[name]; given || !p.imported {
			_, _ = s.resolve(name) // One that is missing shows as a difference.
		}
	}
	// Of two names for one value, the recording's is no difference.
	named := slices.Collect(maps.Values(s.values))
	for name, value := range s.given {
		if _, taken := s.values[name]; !taken && !slices.Contains(named, value) {
			s.values[name] = value
		}
	}
	return nil
}

func (s *replaySecrets) reveal(frame []byte) []byte {
	revealed, _ := traffic.Reveal(frame, s.resolve) // prepare has tried it.
	return revealed
}
