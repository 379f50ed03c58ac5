package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// Trial evaluates a draft as part of its configuration, and returns the launch that its provider makes of it.
type Trial func(*config.Draft) (*schema.Launch, error)

// Contain turns a finished draft of a docker run command into one of a docker block, if that loses nothing,
// and otherwise warns. It reports whether the server's entries will change for it.
func (im *Importer) Contain(d *config.Draft, try Trial) (changes bool) {
	run := dockerrun.Parse(d.Launch)
	if run == nil {
		return false
	}
	block := *d
	var obstacle string
	if block.Launch, obstacle = run.Container(); obstacle == "" {
		obstacle = im.ownLaunch(d)
	}
	var rendered *schema.Launch
	if obstacle == "" {
		var err error
		if rendered, err = try(&block); err != nil {
			obstacle = "in a docker block, " + firstError(err)
		}
	}
	if obstacle != "" {
		im.Diagnostics.Warn(diag.Position{}, fmt.Sprintf("server %q stays a stdio block that runs docker: %s", d.Name, obstacle), "")
		return false
	}
	if rendered.GetContainer() != nil && sameCommand(dockerrun.Write(rendered), d.Launch) {
		block.NoLauncher = true
		_, err := try(&block) // A credential has become a secret, for one.
		block.NoLauncher = err == nil
	}
	*d = block
	return !d.NoLauncher
}

// ownLaunch names a field of a client block that has a say in what is started, or returns "".
func (im *Importer) ownLaunch(d *config.Draft) string {
	for _, name := range slices.Sorted(maps.Keys(d.Passthrough)) {
		c := im.Clients.Find(name)
		s := im.Clients.Target(client.Place{Client: name, Scope: c.FirstScope(), Table: []string{"mcpServers"}}).Shape()
		for _, m := range d.Passthrough[name] {
			if slices.Contains([]string{s.Command, s.Args, s.Env, s.Cwd, "envFile"}, m.Key) || slices.Contains(s.Names, m.Key) {
				return fmt.Sprintf("it has its own %s in %s", m.Key, c.Title)
			}
		}
	}
	return ""
}

func firstError(err error) string {
	list, _ := errors.AsType[diag.List](err)
	if i := slices.IndexFunc(list, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }); i >= 0 {
		return list[i].Summary
	}
	return err.Error()
}

func sameCommand(a, b *schema.Launch) bool {
	same := func(a, b *schema.Text) bool { return launcher.Spell(a) == launcher.Spell(b) }
	return same(a.Command, b.Command) && slices.EqualFunc(a.Args, b.Args, same) && maps.EqualFunc(a.Env, b.Env, same)
}

// dockerVariables scrubs each -e NAME=value of a docker run command as the variable that it is.
// It returns the indexes of their arguments.
func (s *scrubber) dockerVariables(l *schema.Launch) (done []int) {
	run := dockerrun.Parse(l)
	if run == nil {
		return nil
	}
	for _, flag := range run.Flags {
		if name, value := flag.Variable(); value != nil && name != "" {
			l.Args[flag.Arg] = flag.WithValue(l.Args[flag.Arg], s.text("env."+name, name, Variable(name), true, value))
			done = append(done, flag.Arg)
		}
	}
	return done
}
