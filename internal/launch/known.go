package launch

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Known returns the secrets that were resolved, by the names that recordings have for them: secret:REFERENCE,
// env:VARIABLE, and value:PLACE for one that stands in the launch itself. Call it after Dial.
func (l *Launch) Known() map[string]string {
	return maps.Clone(l.known)
}

// KnownInTraffic returns what Known does, and the project's other stored secrets: a client may pass one on, or a tool read it.
func (l *Launch) KnownInTraffic() map[string]string {
	stored, err := l.Secrets.Store.Values(l.Secrets.Repository)
	if err != nil {
		l.Log.Printf("only this server's own secrets are kept out of its recorded traffic: %v", err)
	}
	known, own := map[string]string{}, slices.Collect(maps.Values(l.known))
	for name, held := range stored {
		if len(held.Value) >= shortestVariable && !slices.Contains(own, held.Value) {
			known["secret:"+name] = held.Value
		}
	}
	maps.Copy(known, l.known)
	return known
}

// KnowAlso adds the secrets of another launch.
func (l *Launch) KnowAlso(other *Launch) {
	if l.known == nil {
		l.known = map[string]string{}
	}
	maps.Copy(l.known, other.known)
	l.Log.Hide(slices.Collect(maps.Values(other.known))...)
}

// knowInherited notes the credentials among the variables that a program gets though nothing declares them.
func (l *Launch) knowInherited(environ []string) {
	for _, pair := range environ {
		switch name, value, _ := strings.Cut(pair, "="); {
		case len(value) < shortestVariable || filepath.IsAbs(value):
		case mask.SecretName(name):
			l.know(name, &schema.Segment{Kind: schema.Kind_ENV, Value: name}, value)
		case strings.Contains(value, "://"): // As DATABASE_URL and HTTPS_PROXY do, it may have a password.
			for _, credential := range new(mask.Masker).Credentials(mask.Text{Value: value}) {
				if len(credential) >= shortestVariable {
					l.know(name, nil, credential)
				}
			}
		}
	}
}

// keptBack reports whether a variable is for mcpform alone, and so is not passed on to a program.
func keptBack(name string) bool {
	return launcher.Withheld(name) || strings.HasPrefix(name, "MCPFORM_")
}

// know has the log hide a secret, and notes it. It stands under a name, and came from a segment or, for nil, from the whole text.
func (l *Launch) know(name string, from *schema.Segment, value string) {
	l.Log.Hide(value, filepath.Clean(value)) // As a path, it is printed in its shortest form.
	if l.known == nil {
		l.known = map[string]string{}
	}
	// The word before an argument is no name for it, since that may be a secret too.
	if l.Launch.Env[name] == nil && l.Launch.Headers[name] == nil {
		name = "argument"
	}
	switch name = "value:" + name; {
	case from.GetKind() == schema.Kind_SECRET:
		name = "secret:" + from.Value
	case from.GetKind() == schema.Kind_ENV:
		name = "env:" + from.Value
	case slices.Contains(slices.Collect(maps.Values(l.known)), value):
		return
	}
	free := name
	for n := 2; l.known[free] != "" && l.known[free] != value; n++ {
		free = fmt.Sprint(name, "~", n)
	}
	l.known[free] = value
}

// isSensitive reports whether a segment is the literal part of a text that the entry has from a sensitive variable.
func (l *Launch) isSensitive(text *schema.Text, s *schema.Segment) bool {
	return s.Kind == schema.Kind_LITERAL && slices.ContainsFunc(l.Sensitive, func(written string) bool {
		return written == s.Value || len(text.Segments) > 1 && len(s.Value) >= shortestVariable && strings.Contains(written, s.Value)
	})
}
