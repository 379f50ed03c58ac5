package launch

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/internal/container"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/schema"
)

// Contents resolves the references of a spec that has a container.
func (l *Launch) Contents(ctx context.Context) (*container.Contents, error) {
	r, spec := &resolver{Launch: l, ctx: ctx}, l.Launch
	c := &container.Contents{Container: &schema.Container{Image: spec.Container.Image}, Mask: l.Log.Mask}
	for _, setting := range spec.Container.Settings {
		value := r.text("", setting.Value)
		if m, _ := schema.ParseMount(value); setting.Name == "mounts" && !m.IsVolume() && !filepath.IsAbs(m.Source) && !strings.HasPrefix(m.Source, "/") {
			value = l.Secrets.Project + string(filepath.Separator) + value
		}
		c.Add(setting.Name, schema.Literal(value))
	}
	flag := ""
	for _, arg := range spec.Args {
		flag = r.text(flag, arg)
		c.Args = append(c.Args, flag)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		c.Env = append(c.Env, name+"="+r.text(name, spec.Env[name]))
	}
	return c, r.problems.Err()
}

// User returns whose containers the launch makes.
func (l *Launch) User() container.User {
	user := container.User{Scope: l.Scope, Name: l.Name}
	if l.Secrets.Repository != "" {
		user.Dir = l.Secrets.Project
	}
	return user
}

func (l *Launch) onDemand(ctx context.Context) (mcp.Dial, error) {
	contents, err := l.Contents(ctx)
	return func() (mcp.Transport, error) {
		c, err := l.Docker.Attach(ctx, l.User(), contents, l.Log)
		if err != nil {
			return nil, err
		}
		return l.stream(c.Stdout, c.Stdin, c.Stop, c.Wait), nil
	}, err
}

// HideGiven has the log hide the secrets that a running container was given, which may have been rotated since.
// It opens no store or vault: the literal parts of each text show where in its value the references stand.
func (l *Launch) HideGiven(args, env []string) {
	hide := func(name string, text *schema.Text, given string) {
		pattern := ""
		for _, s := range text.GetSegments() {
			if s.Kind == schema.Kind_LITERAL {
				pattern += "(" + regexp.QuoteMeta(s.Value) + ")"
			} else {
				pattern += "(.*)"
			}
		}
		var parts []string
		if matcher, err := regexp.Compile("(?s)^" + pattern + "$"); err == nil {
			parts = matcher.FindStringSubmatch(given)
		}
		if parts == nil {
			l.know(name, nil, given)
			return
		}
		l.join(name, text, func(*schema.Segment) string { parts = parts[1:]; return parts[0] })
	}
	for i := range min(len(args), len(l.Launch.Args)) {
		hide(args[max(0, i-1)], l.Launch.Args[i], args[i])
	}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); l.Launch.Env[name] != nil {
			hide(name, l.Launch.Env[name], value)
		}
	}
}
