package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// shell returns a launch in which sh does what the client cannot, and then becomes the server.
//
// Clients expand $NAME, ${NAME} and {env:NAME} in an argument, which would paste a value into the script.
// So it has none of them: it reads variables with printenv, and splits such text with quotes.
func (u *unwrapper) shell(l *schema.Launch) *schema.Launch {
	out := &schema.Launch{Command: schema.Literal("sh"), Env: map[string]*schema.Text{}}
	var checks, exports, words []string
	sensitive := false
	word := func(text *schema.Text) string {
		sensitive = sensitive || text.Sensitive()
		var b strings.Builder
		for _, s := range text.GetSegments() {
			b.WriteString(u.shellSegment(s))
			if s.Kind != schema.Kind_ENV {
				continue
			}
			if u.shape.AsksByName() && out.Env[s.Value] == nil {
				out.Env[s.Value] = &schema.Text{Segments: []*schema.Segment{s}}
			}
			check := "printenv " + shellQuote(s.Value) + " >/dev/null || { echo " + shellQuote(s.Value+" is not set") + " >&2; exit 1; }"
			if s.Fallback == nil && !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
		if b.Len() == 0 {
			return "''"
		}
		return b.String()
	}
	steered := false
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		steers := steersShell(l, name)
		steered = steered || steers
		alone := &schema.Launch{Command: out.Command, Env: map[string]*schema.Text{name: l.Env[name]}}
		if !steers && len(u.shape.Encode(client.Server{Launch: alone}).Gaps) == 0 {
			out.Env[name] = l.Env[name]
		} else {
			exports = append(exports, shellQuote(name)+"="+word(l.Env[name]))
		}
	}
	for _, text := range append([]*schema.Text{l.Command}, l.Args...) {
		words = append(words, word(text))
	}
	// Every word is worked out before the folder or a variable changes.
	steps, start := []string{}, "exec "+strings.Join(words, " ")
	if exports != nil || l.Cwd != nil && slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, `"$(`) }) {
		steps, start = append(steps, "set -- "+strings.Join(words, " ")), `exec "$@"`
	}
	var cd []string
	if l.Cwd != nil {
		folder := word(l.Cwd)
		if cd = []string{"cd " + folder}; steered && strings.Contains(folder, `"$(`) {
			exports, cd = append(exports, "OLDPWD="+folder), []string{"cd - >/dev/null"}
		}
	}
	if exports != nil {
		steps = append(steps, "export "+strings.Join(exports, " "))
	}
	steps = append(steps, cd...)
	script := schema.Literal(strings.Join(append(checks, strings.Join(append(steps, start), " && ")), "; "))
	script.Segments[0].Sensitive = sensitive
	out.Args = []*schema.Text{schema.Literal("-c"), script}
	if u.shape.Spelling.Project != "" && slices.Contains(l.Names(schema.Kind_PATH), "project") {
		out.Env[projectVariable] = &schema.Text{Segments: []*schema.Segment{{Kind: schema.Kind_PATH, Value: "project"}}}
	}
	return out
}

// steersShell reports whether one of a server's variables would change how sh is found or what its script reads, and so has to be set last.
func steersShell(l *schema.Launch, name string) bool {
	if soleReference(l.Env[name], schema.Kind_ENV) == name {
		return false
	}
	folders := l.Names(schema.Kind_PATH)
	return name == "PATH" || name == "HOME" && len(folders) > 0 || slices.Contains(l.Names(schema.Kind_ENV), name) ||
		slices.Contains(folders, "project") && slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES"}, name)
}

// projectVariable carries the project's folder to the shell, from a client that can say where it is.
const projectVariable = "MCP_PROJECT_FOLDER"

func (u *unwrapper) shellSegment(s *schema.Segment) string {
	switch {
	case s.Kind == schema.Kind_LITERAL && s.Value == "":
		return ""
	case s.Kind == schema.Kind_LITERAL:
		return shellQuote(s.Value)
	case s.Kind == schema.Kind_ENV && s.Fallback != nil:
		return `"$(printenv ` + shellQuote(s.Value) + " || printf %s " + shellQuote(*s.Fallback) + `)"`
	case s.Kind == schema.Kind_ENV:
		return `"$(printenv ` + shellQuote(s.Value) + `)"`
	case s.Value == "home":
		return `"$(printenv HOME)"`
	case u.shape.Spelling.Project != "":
		return `"$(printenv ` + projectVariable + `)"`
	case !u.Checkout.IsGit():
		return `"$(pwd)"`
	}
	// Outside a repository the path has to be one that is not there, never the root.
	root := `"$(git rev-parse --show-toplevel || echo /no/project)"`
	if folder, _ := disk.Within(u.Checkout.Root, u.Dir); folder != "." {
		root += shellQuote("/" + folder)
	}
	return root
}

// shellQuote writes a text as one word of sh, in which no client sees a reference.
func shellQuote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+=") == "" {
		return text
	}
	return "'" + strings.NewReplacer("'", `'\''`, "$", "$''", "{", "{''").Replace(text) + "'"
}
