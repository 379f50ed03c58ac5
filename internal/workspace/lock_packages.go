package workspace

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/upstream"
	"github.com/mcpform/mcpform/schema"
)

// fetched is a package or an image that a server fetches, with its pin.
type fetched struct {
	upstream.Question
	server *config.Server
	// pinned has no version if there is no pin.
	pinned upstream.Release
}

// fetchedBy returns what can be pinned of a server, and warns of what cannot.
func (w *Workspace) fetchedBy(server *config.Server, pins *engine.Pins, diags *diag.List) (all []*fetched) {
	question := upstream.Question{Dir: w.engine.Dir}
	if server.Scope == schema.User {
		question.Dir = w.engine.Home
	}
	known := true
	for name, text := range server.Unpinned.GetEnv() {
		if value, plain := text.Plain(); upstream.Steers(name) {
			question.Env, known = append(question.Env, name+"="+value), known && plain
		}
	}
	stored := pins.Get(record.Packages, server)
	for _, question.Subject = range pin.Find(server.Unpinned) {
		switch {
		case question.Kind != pin.Image && (!known || slices.Contains(question.Registry, "")):
			diags.Warn(server.At(""), fmt.Sprintf("server %q is not pinned, since a reference chooses its registry", server.Name), "Put the registry in your own settings for npm or uv.")
			return nil
		case question.Name != "":
			all = append(all, &fetched{question, server, releaseIn(stored, question.Subject)})
		case !question.Exact():
			diags.Warn(server.At("args"), fmt.Sprintf("what server %q fetches cannot be pinned", server.Name), "Only a name in a registry can, written out. Give a git URL a commit.")
		}
	}
	return all
}

func releaseIn(stored any, subject pin.Subject) upstream.Release {
	release := upstream.Release{Version: engine.PinnedVersion(stored, subject)}
	packages, _ := stored.(document.Object)
	fields, _ := packages.Get(subject.Key()).(document.Object)
	document.Walk(fields.Get("integrity"), func(_ document.Path, leaf any) {
		if hash, ok := leaf.(string); ok {
			release.Hashes = append(release.Hashes, hash)
		}
	})
	return release
}

func pinOf(kind pin.Kind, release upstream.Release) document.Object {
	if kind == pin.Image {
		return document.Object{{Key: "digest", Value: release.Version}}
	}
	hashes := document.List(release.Hashes)
	fields := document.Object{{Key: "version", Value: release.Version}, {Key: "integrity", Value: hashes}}
	if len(hashes) == 1 {
		return fields.With("integrity", hashes[0])
	}
	return fields
}

// askEach asks about some subjects side by side, and once about those that several servers share.
func askEach[T any](all []*fetched, ask func(*fetched) (T, error)) map[*fetched]func() (T, error) {
	answers, asked := map[*fetched]func() (T, error){}, map[string]func() (T, error){}
	turns := make(chan struct{}, 8)
	for _, f := range all {
		key := fmt.Sprint(f.Key(), f.Registry, f.Dir, slices.Sorted(slices.Values(f.Env)), f.pinned)
		if asked[key] == nil {
			answer := sync.OnceValues(func() (T, error) {
				turns <- struct{}{}
				defer func() { <-turns }()
				return ask(f)
			})
			asked[key] = answer
			go func() { _, _ = answer() }()
		}
		answers[f] = asked[key]
	}
	return answers
}

// pinPackages pins the servers' packages and images. A server that fails keeps what it had, and the others go on.
func (l *locker) pinPackages() error {
	byServer := map[*config.Server][]*fetched{}
	var open []*fetched
	for _, server := range l.desired.Servers {
		if !l.chosen(server.Name) || server.Unpinned == nil {
			continue
		}
		byServer[server] = l.fetchedBy(server, l.pins, &l.out.Diagnostics)
		for _, f := range byServer[server] {
			if f.pinned.Version == "" || l.Upgrade {
				open = append(open, f)
			}
		}
	}
	answers := askEach(open, func(f *fetched) (upstream.Release, error) { return f.Resolve(l.ctx) })
	// The team's servers come first, so an override finds their new pins.
	for _, server := range l.desired.Servers {
		if all, chosen := byServer[server]; chosen {
			l.pinServer(server, all, answers)
		}
	}
	if l.ctx.Err() != nil {
		return errors.New("interrupted; nothing has been written")
	}
	return l.load()
}

func (l *locker) pinServer(server *config.Server, all []*fetched, answers map[*fetched]func() (upstream.Release, error)) {
	var packages document.Object
	var changes []Pinned
	for _, f := range all {
		release, err := f.pinned, error(nil)
		if answer := answers[f]; answer != nil {
			release, err = answer()
		}
		switch {
		case err != nil:
			l.out.Diagnostics.Fail(server.At(""), fmt.Sprintf("cannot pin %s of server %q", f.Written, server.Name), l.engine.Masker.Message(err.Error()))
			return
		case release.Alters(f.pinned):
			l.out.Diagnostics.Fail(server.At(""), fmt.Sprintf("%s %s has other content than when it was pinned", f.Name, release.Version),
				"A published version should never change. Find out why; to accept it, remove its pin by hand and lock again.")
			return
		case release.Version != f.pinned.Version:
			changes = append(changes, Pinned{string(f.Kind), server.Name, f.Written, f.pinned.Version, release.Version})
		}
		packages = packages.With(f.Key(), pinOf(f.Kind, release))
	}
	pins, key := l.pins.Of(server), engine.PinKey(server)
	had := pins.Get(record.Packages, key)
	// An override that runs what the team has pinned follows the team.
	if pins.Set(record.Packages, key, nil); packages != nil && !document.Equal(packages.Sorted(), l.pins.Get(record.Packages, server)) {
		pins.Set(record.Packages, key, packages.Sorted())
		l.out.Pins = append(l.out.Pins, changes...)
	} else if had != nil {
		l.out.Pins = append(l.out.Pins, Pinned{Kind: string(record.Packages), Name: server.Name, Before: "pinned"})
	}
}
