package launch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/internal/secret"
	"github.com/mcpform/mcpform/schema"
)

// resolver turns texts into strings, and tells the log what to hide.
type resolver struct {
	*Launch
	ctx      context.Context
	problems diag.List
}

// Lookup returns a variable of the environment that the client gave.
func (l *Launch) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(l.Secrets.Environ) {
		if key, value, _ := strings.Cut(pair, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// text resolves a text that goes under a name: a variable's, a header's, or the flag before it.
func (r *resolver) text(name string, text *schema.Text) string {
	return r.join(name, text, r.segment)
}

// join puts together the values of a text's segments.
func (l *Launch) join(name string, text *schema.Text, valueOf func(*schema.Segment) string) string {
	var b strings.Builder
	for _, s := range text.GetSegments() {
		value := valueOf(s)
		// What a variable holds is not known, so only a plain word or path is taken for harmless.
		unknown := s.Kind == schema.Kind_ENV && (mask.SecretName(s.Value) || mask.SecretName(name) || len(value) >= 8 && !strings.ContainsAny(value, `/\ `))
		if b.WriteString(value); s.Kind == schema.Kind_SECRET || s.Sensitive || unknown || l.isSensitive(text, s) {
			l.know(name, s, value)
		}
	}
	for _, value := range new(mask.Masker).Credentials(mask.Text{Name: name, Value: b.String()}) {
		l.know(name, nil, value)
	}
	return b.String()
}

func (r *resolver) segment(s *schema.Segment) string {
	switch s.Kind {
	case schema.Kind_PATH:
		return map[string]string{"home": r.Secrets.Home, "project": r.Secrets.Project}[s.Value]
	case schema.Kind_ENV:
		value, set := r.Lookup(s.Value)
		switch {
		case launcher.Withheld(s.Value) && !r.Plain:
			r.problems.Fail(diag.Position{}, fmt.Sprintf("the variable %s unlocks a whole vault, and is never handed to a server", s.Value), "Use secret() for the one item that it needs.")
		case !set && s.Fallback != nil:
			return *s.Fallback
		case !set:
			r.problems.Fail(diag.Position{}, fmt.Sprintf("the variable %s is not set", s.Value), "Set it where the client starts, or give env() a default.")
		}
		return value
	case schema.Kind_SECRET:
		value, err := r.Secrets.Resolve(r.ctx, s.Value)
		if errors.Is(err, secret.ErrNotFound) && s.Fallback != nil {
			r.Log.Printf("%v, so its default is used", err)
			return *s.Fallback
		}
		r.problems.Add(err)
		return value
	}
	return s.Value
}

// paths resolves folders, which may start with ~ or be relative to the project.
func (r *resolver) paths(texts ...*schema.Text) (paths []string) {
	for _, text := range texts {
		path := r.text("", text)
		switch rest, inHome := strings.CutPrefix(path+"/", "~/"); {
		case path == "":
			r.problems.Fail(diag.Position{}, "one of its paths is empty", "Look for a variable that is set to nothing.")
		case inHome:
			path = filepath.Join(r.Secrets.Home, rest)
		case !filepath.IsAbs(path):
			path = filepath.Join(r.Secrets.Project, path)
		}
		if paths = append(paths, path); !r.problems.Failed() && !disk.Exists(path) {
			r.problems.Fail(diag.Position{}, fmt.Sprintf("%s, which is the server's cwd or one of its allowed paths, does not exist", path), "Create it, or correct the HCL.")
		}
	}
	return paths
}
