package client

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Spelling is how a client writes a reference to a variable of its environment.
type Spelling struct {
	// Open is what comes before the name, as "${" does; "}" follows it. It is "" if the client has no references.
	Open string
	// Defaults says that ":-default" may follow the name.
	Defaults bool
	// Blanked returns the variables that the client refuses to expand in a field.
	Blanked func(remote bool) []string
}

var patterns sync.Map // by Spelling.Open and Defaults

func (s *Spelling) pattern() *regexp.Regexp {
	source := regexp.QuoteMeta(s.Open) + `([A-Za-z_][A-Za-z0-9_]*)()\}`
	if s.Defaults {
		source = regexp.QuoteMeta(s.Open) + `([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}`
	}
	compiled, ok := patterns.Load(source)
	if !ok {
		compiled, _ = patterns.LoadOrStore(source, regexp.MustCompile(source))
	}
	return compiled.(*regexp.Regexp)
}

// References returns what the client would expand in a text.
func (s *Spelling) References(text string) []mask.Reference {
	if s.Open == "" || !strings.Contains(text, s.Open) {
		return nil
	}
	var found []mask.Reference
	for _, m := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		r := mask.Reference{Start: m[0], End: m[1], Name: text[m[2]:m[3]]}
		if m[4] >= 0 {
			r.Default = text[m[4]:m[5]]
		}
		found = append(found, r)
	}
	return found
}

// spell writes a text for the client. If the server would not get what was declared, it says why.
func (s *Spelling) spell(text *schema.Text, remote bool) (written, problem string) {
	var b strings.Builder
	var meant []mask.Reference
	for _, segment := range text.GetSegments() {
		r := mask.Reference{Start: b.Len(), Name: segment.Value, Default: segment.GetFallback()}
		switch {
		case segment.Kind == schema.Kind_LITERAL:
			b.WriteString(segment.Value)
			continue
		case segment.Kind == schema.Kind_SECRET:
			return "", "resolve secret()"
		case segment.Kind == schema.Kind_PATH && segment.Value == "project":
			return "", "expand path.project"
		case segment.Kind == schema.Kind_PATH:
			r.Name = "HOME"
		}
		switch {
		case s.Open == "":
			return "", "expand a variable"
		case segment.Fallback != nil && !s.Defaults:
			return "", "give a variable a default"
		case s.Blanked != nil && slices.Contains(s.Blanked(remote), r.Name):
			return "", fmt.Sprintf("expand the variable %s, which it withholds,", r.Name)
		case segment.Fallback != nil:
			b.WriteString(s.Open + r.Name + ":-" + r.Default + "}")
		default:
			b.WriteString(s.Open + r.Name + "}")
		}
		r.End = b.Len()
		meant = append(meant, r)
	}
	if !slices.Equal(s.References(b.String()), meant) {
		return "", "leave alone text that looks like a variable"
	}
	return b.String(), ""
}
