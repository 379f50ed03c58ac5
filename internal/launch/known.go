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
	known := map[string]string{}
	// A program inherits variables that nothing declares.
	for _, pair := range l.Secrets.Environ {
		if name, value, _ := strings.Cut(pair, "="); l.Argv != nil && !keptBack(name) && mask.SecretName(name) && len(value) >= 8 && !filepath.IsAbs(value) {
			known["env:"+name] = value
		}
	}
	maps.Copy(known, l.known)
	return known
}

// keptBack reports whether a variable is for mcpform alone, and so is not passed on to a program.
func keptBack(name string) bool {
	return launcher.Withheld(name) || strings.HasPrefix(name, "MCPFORM_")
}

// KnowSensitive adds the values that a declaration marks as sensitive, which its entry does not.
func (l *Launch) KnowSensitive(declared *schema.Launch) {
	places := map[*schema.Text]string{}
	for _, texts := range []map[string]*schema.Text{declared.Env, declared.Headers} {
		for name, text := range texts {
			places[text] = name
		}
	}
	for _, text := range declared.Texts() {
		for _, s := range text.GetSegments() {
			if s.Sensitive && s.Kind == schema.Kind_LITERAL {
				l.know(places[text], nil, s.Value)
			}
		}
	}
}

// know notes a secret that stands under a name, and came from a segment or, for nil, from the whole text.
func (l *Launch) know(name string, from *schema.Segment, value string) {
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
