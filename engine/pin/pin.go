// Package pin finds the packages and images that a launch fetches when it starts, and writes exact versions in their place.
package pin

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
	"google.golang.org/protobuf/proto"

	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/schema"
)

// Kind says where something is fetched from.
type Kind string

// The kinds.
const (
	NPM   Kind = "npm"
	PyPI  Kind = "pypi"
	Image Kind = "image"
)

// Subject is a package or an image that a launch names.
type Subject struct {
	Kind Kind
	// Written is how it is named. It is "" if that is not known, or not fit to be shown.
	Written string
	// Name is "" for what no registry has, such as a URL or a folder. Wanted is the version, range or tag, if there is one.
	Name, Wanted string
	// Registry holds the launch's own flags that say where it comes from.
	Registry []string

	// arg is the argument that names it, or -1 for a container's image. A version is pinned by putting it after prefix.
	arg    int
	prefix string
}

// Key identifies the subject among a server's pins.
func (s Subject) Key() string { return string(s.Kind) + ":" + s.Written }

// Arg returns the index of the argument that names it, or -1 for a container's image, and that argument without what a pin adds.
func (s Subject) Arg() (index int, unpinned string) { return s.arg, strings.TrimRight(s.prefix, "@=") }

var (
	exactNPM  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`) })
	exactPyPI = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d[0-9A-Za-z.+!_-]*$`) })
	digest    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^sha256:[0-9a-f]{64}$`) })
	commit    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(git\+|github:).*[#@][0-9a-f]{40}$`) })
)

// IsVersion reports whether a text names one version or digest, and nothing else.
func (k Kind) IsVersion(text string) bool {
	return map[Kind]func() *regexp.Regexp{NPM: exactNPM, PyPI: exactPyPI, Image: digest}[k]().MatchString(text)
}

// Exact reports whether the subject is the same whenever it is fetched.
func (s Subject) Exact() bool {
	switch {
	case s.Name == "":
		return commit().MatchString(s.Written) || s.Kind != Image && strings.IndexAny(s.Written, "./") == 0
	case s.Kind == Image:
		_, after, _ := strings.Cut(s.Written, "@")
		return Image.IsVersion(after)
	}
	return s.Kind.IsVersion(strings.TrimPrefix(s.Wanted, "=="))
}

// Contradicts reports whether the subject itself names another version or digest.
func (s Subject) Contradicts(pinned string) bool {
	if !s.Exact() || s.Kind == Image {
		return s.Exact() && !strings.HasSuffix(s.Written, "@"+pinned)
	}
	// One version has several spellings, as 1.2 and 1.2.0.
	own, unread := version.NewVersion(strings.TrimPrefix(s.Wanted, "=="))
	other, err := version.NewVersion(pinned)
	return unread == nil && err == nil && !own.Core().Equal(other.Core())
}

// Find returns what a launch fetches: the packages of npx and uvx, or the image of a container or of docker run.
func Find(l *schema.Launch) []Subject {
	if contained := l.Contained(); contained != nil {
		return []Subject{image(schema.Literal(contained.Container.Image), -1)}
	}
	if l.GetCommand() == nil {
		return nil
	}
	if run := dockerrun.Parse(l); run != nil {
		return []Subject{image(run.Image, len(l.Args)-len(run.Args)-1)}
	}
	program, first := programOf(l.Command), 0
	if program == "cmd" && len(l.Args) > 1 && strings.EqualFold(l.Args[0].Fill(""), "/c") {
		program, first = programOf(l.Args[1]), 2
	}
	if runner := runnerOf(program); runner != nil {
		return runner.find(l.Args, first)
	}
	return nil
}

func programOf(text *schema.Text) string {
	name := strings.ToLower(path.Base(strings.ReplaceAll(text.Fill("x"), `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// known returns a text that has no reference and may be shown, or else "".
func known(text *schema.Text) string {
	if written, plain := text.Plain(); plain && !text.Sensitive() {
		return written
	}
	return ""
}

func image(text *schema.Text, arg int) Subject {
	s := Subject{Kind: Image, Written: known(text), arg: arg}
	if strings.HasPrefix(s.Written, "-") {
		return s
	}
	s.Name, _, _ = strings.Cut(s.Written, "@")
	if s.prefix = s.Name + "@"; strings.LastIndex(s.Name, ":") > strings.LastIndex(s.Name, "/") {
		i := strings.LastIndex(s.Name, ":")
		s.Name, s.Wanted = s.Name[:i], s.Name[i+1:]
	}
	return s
}

// With returns a launch in which one of its subjects has an exact version, or a digest.
func With(l *schema.Launch, s Subject, version string) *schema.Launch {
	if l = proto.CloneOf(l); s.arg < 0 {
		l.Contained().Container.Image = s.prefix + version
	} else {
		l.Args[s.arg] = schema.Literal(s.prefix + version)
	}
	return l
}
