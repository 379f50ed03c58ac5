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
	// Defaults says that ":-default" may follow the name, and Bare that $NAME is a reference too.
	Defaults, Bare bool
	// In lists the attributes in which the client expands anything. It is nil for all.
	In []string
	// Home and Project are the client's own words for those folders, if it has any.
	Home, Project string
	// Mangles lists the starts of other text that the client would change.
	Mangles []string
	// Blanked returns the variables that the client refuses to expand.
	Blanked func(remote bool) []string
}

var patterns sync.Map // by source, and compiled on first use

func (s *Spelling) pattern() *regexp.Regexp {
	const name = `([A-Za-z_][A-Za-z0-9_]*)`
	fallback := `()`
	if s.Defaults {
		fallback = `(?::-([^}]*))?`
	}
	source := regexp.QuoteMeta(s.Open) + name + fallback + `\}`
	if s.Bare {
		source += `|\$` + name
	}
	compiled, ok := patterns.Load(source)
	if !ok {
		compiled, _ = patterns.LoadOrStore(source, regexp.MustCompile(source))
	}
	return compiled.(*regexp.Regexp)
}

// References returns the variables that the client would expand in a text.
func (s *Spelling) References(text string) []mask.Reference {
	if s.Open == "" || !strings.Contains(text, s.Open[:1]) {
		return nil
	}
	var found []mask.Reference
	for _, m := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		r := mask.Reference{Start: m[0], End: m[1]}
		if m[2] < 0 {
			r.Name = text[m[6]:m[7]]
		} else if r.Name = text[m[2]:m[3]]; m[4] >= 0 {
			r.Default = text[m[4]:m[5]]
		}
		found = append(found, r)
	}
	return found
}

// Braced rewrites $NAME in a string as ${NAME}, if that is the same to the client.
func (s *Spelling) Braced(leaf any) any {
	text, ok := leaf.(string)
	if !ok || !s.Bare || !strings.Contains(text, "$") {
		return leaf
	}
	return s.pattern().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasSuffix(match, "}") {
			return match
		}
		return s.Open + match[1:] + "}"
	})
}

func (s *Spelling) expands(attribute string) bool {
	return s.Open != "" && (s.In == nil || slices.Contains(s.In, attribute))
}

// editorWords are the names that VS Code and Cursor fill in between ${ and }.
var editorWords = []string{"workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator"}

// isWord reports whether what was read as a variable is one of the client's own words.
func (s *Spelling) isWord(segment *schema.Segment) bool {
	return s.Project != "" && segment.Kind == schema.Kind_ENV && slices.Contains(editorWords, segment.Value)
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\{((input|command|config|file|env|workspaceFolder):[^-}][^}]*|` + strings.Join(editorWords, "|") + `)\}`)
})

// Placeholder returns the first thing in some texts that only the client can fill in, such as ${input:token}, or "".
func (s *Spelling) Placeholder(texts ...*schema.Text) string {
	for _, text := range texts {
		for _, segment := range text.GetSegments() {
			if s.isWord(segment) {
				return "${" + segment.Value + "}"
			} else if segment.Kind != schema.Kind_LITERAL || len(s.Mangles) == 0 || !strings.Contains(segment.Value, "{") {
				continue
			}
			for _, found := range placeholder().FindAllString(segment.Value, -1) {
				if slices.ContainsFunc(s.Mangles, func(start string) bool { return strings.Contains(found, start) }) {
					return found
				}
			}
		}
	}
	return ""
}

// spell writes a text for the client. If the server would not get what was declared, it says what the client cannot do.
// Literal text of a client block, where attribute is "", is the client's own business.
func (s *Spelling) spell(text *schema.Text, attribute string, remote bool) (written, cannot string) {
	var b strings.Builder
	var meant []mask.Reference
	mangled := false
	for _, segment := range text.GetSegments() {
		r := mask.Reference{Start: b.Len(), Name: segment.Value, Default: segment.GetFallback()}
		own := map[string]string{"home": s.Home, "project": s.Project}[segment.Value]
		switch {
		case segment.Kind == schema.Kind_LITERAL:
			b.WriteString(segment.Value)
			mangled = mangled || slices.ContainsFunc(s.Mangles, func(start string) bool { return strings.Contains(segment.Value, start) })
			continue
		case attribute == "" && s.isWord(segment):
			b.WriteString("${" + segment.Value + "}")
			continue
		case segment.Kind == schema.Kind_SECRET:
			return "", "resolve secret()"
		case segment.Kind == schema.Kind_PATH && own != "":
			b.WriteString(own)
			continue
		case segment.Kind == schema.Kind_PATH && segment.Value == "project":
			return "", "expand path.project"
		case segment.Kind == schema.Kind_PATH:
			r.Name = "HOME"
		}
		switch {
		case s.Open == "" || attribute != "" && !s.expands(attribute):
			return "", "expand the variable " + r.Name
		case segment.Fallback != nil && !s.Defaults:
			return "", "give the variable " + r.Name + " a default"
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
	if attribute != "" && s.expands(attribute) && (mangled || !slices.Equal(s.References(b.String()), meant)) {
		return "", "leave alone text that looks like a variable"
	}
	return b.String(), ""
}

// Parse reads a string of an attribute as the client does. With paths, it knows the client's words for folders too.
func (s *Spelling) Parse(written, attribute string, paths bool) *schema.Text {
	text := &schema.Text{}
	var literal func(string)
	literal = func(part string) {
		for _, folder := range [][2]string{{s.Home, "home"}, {s.Project, "project"}} {
			if before, after, found := strings.Cut(part, folder[0]); found && folder[0] != "" && paths {
				literal(before)
				text.Segments = append(text.Segments, &schema.Segment{Kind: schema.Kind_PATH, Value: folder[1]})
				literal(after)
				return
			}
		}
		if part != "" {
			text.Segments = append(text.Segments, &schema.Segment{Value: part})
		}
	}
	at := 0
	if s.expands(attribute) {
		for _, r := range s.References(written) {
			literal(written[at:r.Start])
			segment := &schema.Segment{Kind: schema.Kind_ENV, Value: r.Name}
			if strings.Contains(written[r.Start:r.End], ":-") {
				segment.Fallback = &r.Default
			}
			text.Segments, at = append(text.Segments, segment), r.End
		}
	}
	literal(written[at:])
	return text
}
