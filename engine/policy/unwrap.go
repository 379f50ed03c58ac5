package policy

import (
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/schema"
)

// reading turns a text into what patterns are matched against.
type reading func(*schema.Text) string

// readings are a text with its references unknown, and with their defaults, which the repository has chosen.
var readings = [...]reading{unknown, defaults}

func unknown(text *schema.Text) string  { return fill(text, false) }
func defaults(text *schema.Text) string { return fill(text, true) }

func fill(text *schema.Text, defaults bool) string {
	var b strings.Builder
	for _, s := range text.GetSegments() {
		switch {
		case s.Kind == schema.Kind_LITERAL:
			b.WriteString(s.Value)
		case defaults && s.GetFallback() != "":
			b.WriteString(s.GetFallback())
		case s.Kind == schema.Kind_PATH && s.Value == "project":
			b.WriteString(".")
		case s.Kind == schema.Kind_PATH, s.Kind == schema.Kind_ENV && s.Value == "HOME":
			b.WriteString("~")
		default:
			b.WriteString(hole)
		}
	}
	return b.String()
}

func isPlain(text *schema.Text) bool { _, plain := text.Plain(); return plain }

func among(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// launched returns what a command would start if it is mcpform's launcher. inner is nil if that cannot be read.
// alone says that nothing else in the entry has a say in what runs.
func launched(l *schema.Launch, self string) (inner *schema.Launch, is, alone bool) {
	program := unknown(l.Command)
	genuine := program == "mcpform" || program == self && self != ""
	if len(l.Args) == 0 || unknown(l.Args[0]) != "run" || !genuine && !strings.HasPrefix(programName(program), "mcpform") {
		return nil, false, false
	}
	// The client fills in its references before the launcher reads the arguments.
	readable := true
	var args []string
	for _, arg := range l.Args[1:] {
		args, readable = append(args, arg.Fill("")), readable && isPlain(arg)
	}
	spec, err := launcher.Parse(args, func(name string) (string, bool) {
		readable = readable && (isPlain(l.Env[name]) || strings.HasPrefix(name, launcher.HeaderPrefix))
		return l.Env[name].Fill(""), l.Env[name] != nil
	})
	if err != nil || !readable {
		return nil, true, false
	}
	alone = genuine && l.Cwd == nil
	for name, value := range l.Env {
		own := name == launcher.StartVariable || slices.ContainsFunc([]string{launcher.EnvPrefix, launcher.HeaderPrefix, launcher.TextPrefix},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		alone = alone && (own || handedOn(name, value))
	}
	return spec.Launch, true, alone
}

// maxWrapped bounds the words of a script that are searched for commands.
const maxWrapped = 500

// wrapped returns the commands that a shell or its like may start: one from each word on. It is a guess, and so only ever forbids.
func wrapped(l *schema.Launch) (inner []*schema.Launch, ok bool) {
	if !among(programName(unknown(l.Command)), "sh bash zsh dash fish env cmd powershell pwsh wsl sudo nohup nice timeout stdbuf") {
		return nil, true
	}
	var commands [][]*schema.Text
	var words []*schema.Text
	count := 0
	for _, arg := range l.Args {
		for word := range strings.FieldsSeq(strings.NewReplacer(";", " ; ", "&", " ; ", "|", " ; ", "\n", " ; ", "(", " ; ", ")", " ; ", `"`, "", "'", "").Replace(defaults(arg))) {
			switch count++; {
			case count > maxWrapped:
				return nil, false
			case word == ";":
				commands, words = append(commands, words), nil
			case strings.ContainsAny(word, hole+"$`"):
				words = append(words, schema.Reference(schema.Kind_ENV, ""))
			default:
				words = append(words, schema.Literal(word))
			}
		}
	}
	for _, words := range append(commands, words) {
		for i, word := range words {
			inner = append(inner, &schema.Launch{Command: word, Args: words[i+1:], Env: l.Env})
		}
	}
	return inner, true
}

// Shell returns the launch of a line that a client hands to a shell.
func Shell(script *schema.Text) *schema.Launch {
	text, plain := script.Plain()
	words := strings.Fields(text)
	if !plain || len(words) == 0 || strings.ContainsAny(text, "\n\r;&|<>()$`\\\"'*?[]{}!#%^") || strings.Contains(words[0], "=") {
		return &schema.Launch{Command: schema.Literal("sh"), Args: []*schema.Text{schema.Literal("-c"), script}}
	}
	l := &schema.Launch{Command: schema.Literal(words[0])}
	for _, word := range words[1:] {
		l.Args = append(l.Args, schema.Literal(word))
	}
	return l
}

// usual returns a command as npx, uvx or docker would be told it, if it is one that does their job, and how many arguments that takes away.
func usual(l *schema.Launch) (*schema.Launch, int) {
	for _, twin := range [][2]string{
		{"npx", "bunx"}, {"npx", "pnpx"}, {"npx", "bun x"}, {"npx", "npm x"}, {"npx", "npm exec"}, {"npx", "pnpm dlx"}, {"npx", "yarn dlx"},
		{"uvx", "uv tool run"}, {"uvx", "pipx run"}, {"docker", "podman"}, {"docker", "nerdctl"}, {"docker", "docker"},
	} {
		words := strings.Fields(twin[1])
		if n := len(words) - 1; programName(unknown(l.Command)) == words[0] && len(l.Args) >= n &&
			slices.EqualFunc(words[1:], l.Args[:n], func(word string, arg *schema.Text) bool { return word == unknown(arg) }) {
			return &schema.Launch{Command: schema.Literal(twin[0]), Args: l.Args[n:], Env: l.Env}, n
		}
	}
	return l, 0
}

// bridged returns the indexes of the URLs among the arguments of a well-known bridge to remote servers.
func bridged(l *schema.Launch) (urls []int) {
	bridge := false
	for i, word := range append([]*schema.Text{l.Command}, l.Args...) {
		text := defaults(word)
		name, _, _ := strings.Cut(programName(text), "@")
		name, _, _ = strings.Cut(name, "=")
		lower := strings.ToLower(text)
		// Its first argument is the URL, also if a variable holds it.
		if bridge && (strings.HasPrefix(lower, "http:") || strings.HasPrefix(lower, "https:") || strings.HasPrefix(text, hole) && urls == nil && !strings.HasPrefix(unknown(l.Args[max(0, i-2)]), "--")) {
			urls = append(urls, i-1)
		}
		bridge = bridge || among(name, "mcp-remote mcp-proxy supergateway")
	}
	return urls
}
