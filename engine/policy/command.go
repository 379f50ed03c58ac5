package policy

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/schema"
)

// commandPattern is a pattern for each word of a command line, and for the variables that may steer it.
type commandPattern struct {
	variables [][2]string
	words     []string
}

func parseCommandPattern(written string) (*commandPattern, error) {
	p := &commandPattern{}
	var word strings.Builder
	quote, begun := rune(0), false
	for _, r := range written + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || r != ' ':
			word.WriteRune(r)
			begun = true
		case begun:
			if name, value, ok := strings.Cut(word.String(), "="); ok && p.words == nil && !strings.ContainsAny(name, `/\ `) {
				p.variables = append(p.variables, [2]string{strings.ToUpper(name), value})
			} else {
				p.words = append(p.words, word.String())
			}
			word.Reset()
			begun = false
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	} else if p.words == nil {
		return nil, errors.New("it names no program")
	}
	return p, nil
}

// line is one reading of a command line.
type line struct {
	words []string
	// packages holds what the launch fetches, by the index of the word that names it.
	packages map[int]pin.Subject
	// variables holds those that steer the program.
	variables map[string]string
}

func lineOf(l *schema.Launch, read reading) line {
	c := line{words: []string{read(l.Command)}, packages: map[int]pin.Subject{}, variables: map[string]string{}}
	for _, arg := range l.Args {
		c.words = append(c.words, read(arg))
	}
	tool, shift := usual(l)
	for _, subject := range pin.Find(tool) {
		if arg, _ := subject.Arg(); subject.Written != "" && arg >= 0 {
			c.packages[arg+shift+1] = subject
		}
	}
	for name, value := range l.Env {
		if steers(name, value) {
			c.variables[name] = read(value)
		}
	}
	return c
}

// allows matches word by word. Only a * that ends the pattern goes on to the end of the line.
func (p *commandPattern) allows(c line) bool {
	words := p.words
	open := strings.HasSuffix(words[len(words)-1], "*")
	if words[len(words)-1] == "*" {
		words = words[:len(words)-1]
	}
	if len(c.words) < len(words) || len(c.words) > len(words) && !open {
		return false
	}
	for i, want := range words {
		if !c.fits(i, want) {
			return false
		}
	}
	return true
}

func (c line) fits(i int, want string) bool {
	word := c.words[i]
	subject, fetched := c.packages[i]
	switch {
	case want == word || want == "*":
		return true
	case climbs(word) && !climbs(want):
		return false
	case fetched && subject.Name == "":
		// @acme/x@npm:other and @acme/x@someone/repository are not @acme's.
		return glob(want, word) && (strings.Contains(want, ":") || strings.IndexAny(subject.Written, "./") == 0)
	case fetched:
		_, bare := subject.Arg()
		return glob(want, word) || glob(want, bare) || pinnedFrom(want, bare, subject)
	}
	return glob(want, word)
}

// pinnedFrom reports whether lock could have made a package of a word that has a tag or a range.
func pinnedFrom(want, bare string, subject pin.Subject) bool {
	at := strings.LastIndexByte(want, '@')
	if subject.Kind == pin.PyPI && at < 0 {
		at = strings.IndexAny(want, "<>!~")
	}
	have, err := version.NewVersion(strings.TrimPrefix(subject.Wanted, "=="))
	if subject.Kind == pin.Image || !subject.Exact() || err != nil || at <= 0 || !glob(want[:at], bare) {
		return false
	}
	wanted := strings.TrimPrefix(want[at:], "@")
	if wanted == "latest" {
		return true
	}
	least := strings.TrimSuffix(strings.TrimSuffix(strings.TrimLeft(wanted, "^~"), ".x"), ".x")
	parts := strings.Split(least, ".")
	switch fixed := len(parts); {
	case subject.Kind == pin.PyPI:
		wanted = strings.ReplaceAll(wanted, "~=", "~>")
	case strings.ContainsAny(wanted, "<>"):
		wanted = strings.ReplaceAll(wanted, " <", ",<")
	default:
		if wanted != "" && wanted[0] == '~' {
			fixed = min(fixed, 2)
		} else if first := slices.IndexFunc(parts, func(part string) bool { return part != "0" }); first >= 0 && strings.HasPrefix(wanted, "^") {
			fixed = first + 1
		}
		if wanted = ">=" + least; !strings.HasPrefix(subject.Wanted+".", strings.Join(parts[:fixed], ".")+".") {
			return false
		}
	}
	constraint, err := version.NewConstraint(wanted)
	return err == nil && constraint.Check(have)
}

// unnamed returns a variable that steers the program, and that the pattern does not allow, or "".
func (p *commandPattern) unnamed(c line) string {
	if len(p.words) == 1 && p.words[0] == "*" {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		if !slices.ContainsFunc(p.variables, func(v [2]string) bool { return sets(v, name, c.variables[name]) }) {
			return name
		}
	}
	return ""
}

func sets(pattern [2]string, name, value string) bool {
	return glob(pattern[0], strings.ToUpper(name)) && glob(pattern[1], value)
}

// denies matches the line as one text, with the program in any folder and the packages in any version.
func (p *commandPattern) denies(c line, env map[string]*schema.Text) bool {
	for _, v := range p.variables {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(env)), func(name string) bool { return sets(v, name, defaults(env[name])) }) {
			return false
		}
	}
	pattern := strings.Join(p.words, " ")
	bare := slices.Clone(c.words)
	for i, subject := range c.packages {
		if _, word := subject.Arg(); subject.Name != "" {
			if bare[i] = word; strings.Contains(pattern, word+"@latest") {
				bare[i] += "@latest"
			}
		}
	}
	for _, words := range [][]string{c.words, bare} {
		for _, program := range []string{words[0], programName(words[0])} {
			text := strings.Join(append([]string{program}, words[1:]...), " ")
			if glob(pattern, text) || strings.HasSuffix(pattern, " *") && glob(pattern, text+" ") {
				return true
			}
		}
	}
	return false
}

// programName returns a program without its folder, and without what Windows adds.
func programName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// steering lists the variables by which a program is found elsewhere, loads other code, or fetches it from another place.
const steering = "PATH PATHEXT COMSPEC HOME USERPROFILE XDG_CONFIG_HOME LD_* DYLD_* BASH_ENV BASH_FUNC_* ZDOTDIR NODE_OPTIONS NODE_PATH NPM_CONFIG_* YARN_* BUN_* COREPACK_* " +
	"PYTHONPATH PYTHONHOME PYTHONUSERBASE UV_* PIP_* PIPX_* RUBYOPT RUBYLIB PERL5OPT PERL5LIB CLASSPATH *JAVA_OPTIONS JAVA_TOOL_OPTIONS DOTNET_STARTUP_HOOKS " +
	"GOFLAGS GOPROXY GIT_SSH* GIT_CONFIG* GIT_EXEC_PATH DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG ENVFILE"

// steers reports whether an entry's variable changes which code a command line runs.
func steers(name string, value *schema.Text) bool {
	if handedOn(name, value) {
		return false
	}
	name = strings.ToUpper(name)
	for pattern := range strings.FieldsSeq(steering) {
		if glob(pattern, name) {
			return true
		}
	}
	return false
}

// handedOn reports whether a variable only keeps the value that the user has given it.
func handedOn(name string, value *schema.Text) bool {
	segments := value.GetSegments()
	return len(segments) == 1 && segments[0].Kind == schema.Kind_ENV && segments[0].Value == name && segments[0].GetFallback() == ""
}
