package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Pins holds a configuration's pins.
type Pins struct {
	// Shared are those in mcpform.lock, and Personal those in the ledger. The global configuration has only
	// the latter, under both names. A survey of what is committed has only the former.
	Shared, Personal *record.Pins

	lock *record.Lock
}

// PinKey returns the key of a server's pins.
func PinKey(server *config.Server) string { return string(server.Scope) + ":" + server.Name }

// TeamPinKey returns the key of the pins of the team's server that an override stands for.
func TeamPinKey(override *config.Server) string {
	return string(override.Override.Of) + ":" + override.Name
}

// Of returns where a server's pins go.
func (p *Pins) Of(server *config.Server) *record.Pins {
	if server.Personal() {
		return p.Personal
	}
	return p.Shared
}

// Get returns one of a server's pins, or nil. An override that has none of its own has the team's.
func (p *Pins) Get(section record.Section, server *config.Server) any {
	if own := p.Of(server).Get(section, PinKey(server)); own != nil || server.Override == nil {
		return own
	}
	return p.Shared.Get(section, TeamPinKey(server))
}

// Builds returns the digests of an outside provider's program by platform, if it is pinned for the team or for this user.
func (p *Pins) Builds(provider string) (builds document.Object, pinned bool) {
	if builds, pinned = p.Shared.Get(record.Providers, provider).(document.Object); !pinned {
		builds, pinned = p.Personal.Get(record.Providers, provider).(document.Object)
	}
	return builds, pinned
}

// fileOf names the file that holds the shared pins, or the personal ones.
func (p *Pins) fileOf(pins *record.Pins) string {
	if pins == p.Personal {
		return ledgerName
	}
	return record.LockName
}

// Pins returns the pins, which are read once. Changes to them count for a later Load of this survey.
func (s *Survey) Pins() (*Pins, error) { return s.pins() }

func (s *Survey) openPins() (*Pins, error) {
	b, err := s.book()
	if err != nil {
		return nil, err
	}
	p := &Pins{Personal: b.ledger.Pins(s.Dir), lock: b.lock}
	if p.Shared = p.Personal; s.Global {
		return p, nil
	}
	// The team's servers of every scope have their pins in the lock.
	if p.lock == nil {
		if p.lock, err = s.readLock(); err != nil {
			return nil, err
		}
	}
	p.Shared = &p.lock.Pins
	return p, nil
}

// SavePins writes the pins that have changed, and returns the names of the files. The caller has held
// the engine's lock since the survey began.
func (s *Survey) SavePins() (names []string, err error) {
	p, err := s.Pins()
	if err != nil {
		return nil, err
	}
	b, _ := s.book()
	var outputs []*output
	if p.lock.Changed() {
		outputs = append(outputs, recordOutput(record.LockName, p.lock.File, p.lock.Encode, 0o644))
	}
	if b.ledger.Changed() {
		outputs = append(outputs, recordOutput(s.Display(b.ledger.File.Path), b.ledger.File, b.ledger.Encode, 0o600))
	}
	for _, o := range outputs {
		defer func() { o.staged.Discard() }()
		if err := o.failing(o.stage)(); err != nil {
			return nil, err
		}
	}
	for _, o := range outputs {
		if err := o.failing(o.commit)(); err != nil {
			return names, err
		}
		names = append(names, o.name)
	}
	return names, nil
}

// Misfit is a pin that no longer fits the HCL. It fails check, until mcpform lock has mended it.
type Misfit struct {
	At      diag.Position
	Summary string
	// Blocks says that an apply would run something other than what was pinned, so that it is refused.
	Blocks bool
	// Flags is what mcpform lock needs to mend it, after a space.
	Flags string
}

// PinnedVersion returns the version or digest that a server's pin has for a subject, or "".
func PinnedVersion(pinned any, subject pin.Subject) string {
	packages, _ := pinned.(document.Object)
	fields, _ := packages.Get(subject.Key()).(document.Object)
	version, _ := cmp.Or(fields.Get("version"), fields.Get("digest")).(string)
	// A lock comes from the repository, and must not put anything else in an entry.
	if subject.Name == "" || !subject.Kind.IsVersion(version) || subject.Contradicts(version) {
		return ""
	}
	return version
}

// Pinnable returns what can be pinned of a launch.
func Pinnable(launch *schema.Launch) []pin.Subject {
	return slices.DeleteFunc(pin.Find(launch), func(s pin.Subject) bool { return s.Name == "" })
}

// applyPins puts the pinned versions into the servers' launches, and notes the pins that do not fit.
func (s *Survey) applyPins(d *Desired, pins *Pins, scopes []schema.Scope) {
	for _, server := range d.Servers {
		pinned, _ := pins.Get(record.Packages, server).(document.Object)
		if server.Unpinned = server.Launch; pinned == nil || server.Launch == nil {
			continue
		}
		subjects, fitting := Pinnable(server.Launch), map[string]bool{}
		loose := false
		for _, subject := range subjects {
			if version := PinnedVersion(pinned, subject); version != "" {
				server.Launch, fitting[subject.Key()] = pin.With(server.Launch, subject, version), true
			} else {
				loose = true
			}
		}
		if (loose || len(fitting) != len(pinned)) && pins.Of(server).Get(record.Packages, PinKey(server)) != nil {
			d.Misfits = append(d.Misfits, Misfit{At: server.At(""), Summary: fmt.Sprintf("the pin of server %q no longer fits what it declares", server.Name), Blocks: loose})
		}
	}
	for _, left := range pins.Leftovers(d, scopes) {
		at := diag.Position{File: left.file}
		if left.file == record.LockName {
			at = pins.lock.Position("pins", string(left.Section), left.Key)
		}
		d.Misfits = append(d.Misfits, Misfit{At: at, Summary: fmt.Sprintf("%s has a pin of server %q, which is no longer declared", left.file, left.Name)})
	}
}

// uncommittedMisfits finds for a check the pins that are committed though their servers' entries are not, and that no longer fit.
func (s *Survey) uncommittedMisfits(d *Desired) []Misfit {
	if !s.Committed {
		return nil
	}
	pins, err := s.Pins()
	if err != nil || !slices.ContainsFunc(pins.Shared.ServerKeys(), func(key string) bool { return !d.CommitFiles || !strings.HasPrefix(key, "project:") }) {
		return nil
	}
	// What waits for a variable cannot be told from what has changed, and a mistake is for plan to report.
	_, rest, err := s.loadUncommitted(d)
	if err != nil {
		return nil
	}
	nameless := slices.ContainsFunc(rest.All(), func(server *config.Server) bool { return server.Name == "" || server.Scope == "" })
	return slices.DeleteFunc(rest.Misfits, func(m Misfit) bool {
		return slices.Contains(d.Misfits, m) || nameless && m.At.File == record.LockName ||
			slices.ContainsFunc(rest.Servers, func(server *config.Server) bool { return !server.Judgeable() && server.At("") == m.At })
	})
}

// Leftover is a pin whose server is no longer declared.
type Leftover struct {
	Pins      *record.Pins
	Section   record.Section
	Key, Name string

	file string
}

// Leftovers lists them for some scopes. A server that is only switched off keeps its pins.
func (p *Pins) Leftovers(d *Desired, scopes []schema.Scope) (leftovers []Leftover) {
	type place struct {
		pins *record.Pins
		key  string
	}
	declared := sync.OnceValue(func() map[place]bool {
		all := map[place]bool{}
		for _, server := range d.All() {
			all[place{p.Of(server), PinKey(server)}] = true
			if server.Override != nil {
				all[place{p.Shared, TeamPinKey(server)}] = true
			}
		}
		return all
	})
	for _, pins := range slices.Compact([]*record.Pins{p.Personal, p.Shared}) {
		for _, section := range record.ServerSections() {
			for _, key := range pins.Keys(section) {
				if scope, name, _ := strings.Cut(key, ":"); slices.Contains(scopes, schema.Scope(scope)) && !declared()[place{pins, key}] {
					leftovers = append(leftovers, Leftover{pins, section, key, name, p.fileOf(pins)})
				}
			}
		}
	}
	return leftovers
}
