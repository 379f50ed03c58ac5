package catalog

import (
	_ "crypto/sha256" // Digests are valid only for the hashes that are linked in.
	"net/url"
	"slices"
	"strings"

	imageref "github.com/distribution/reference"

	"github.com/mcpform/mcpform/engine/dockerrun"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func (f *filler) fromImage(p document.Object, transport string) *schema.Launch {
	f.contained = true
	flags := f.arguments(p.Get("runtimeArguments"), "option", "-i", "--interactive", "--rm", "--init", "-t", "-it", "--privileged")
	if len(flags) > 0 && flags[0].Fill("x") == "run" {
		flags = flags[1:]
	}
	env := f.named(p.Get("environmentVariables"), false)
	// A bare -e NAME would hand on whichever of the user's variables the catalog likes. It becomes an input.
	for _, flag := range dockerrun.Parse(dockerRun(flags)).Flags {
		if name, value := flag.Variable(); name != "" && value == nil && env[name] == nil {
			if values := f.values(Input{Key: name, Secret: true}); len(values) > 0 {
				env[name] = values[0]
			}
		}
	}
	l := f.container(f.way.Subject, flags, env, f.arguments(p.Get("packageArguments"), "argument"))
	if l != nil && transport != "stdio" {
		f.service(l.Container, transport, object(p.Get("transport")))
	}
	return l
}

func dockerRun(words []*schema.Text) *schema.Launch {
	return &schema.Launch{Command: schema.Literal("docker"), Args: append(literals("run", "-i"), words...)}
}

// container returns the launch of an image with flags of docker run, if a docker block can say all of them.
func (f *filler) container(image string, flags []*schema.Text, env map[string]*schema.Text, args []*schema.Text) *schema.Launch {
	named, err := imageref.ParseNormalizedNamed(image)
	if err != nil {
		return f.refuse("%q is not the name of an image%s", image, unfilled(image))
	}
	last := schema.Literal(image)
	run := dockerrun.Parse(dockerRun(append(slices.Clone(flags), last)))
	run.Flags = slices.DeleteFunc(run.Flags, func(flag dockerrun.Flag) bool {
		name, value := flag.Variable()
		return name != "" && value == nil
	})
	l, obstacle := run.Container()
	if obstacle != "" {
		return f.refuse("%s", obstacle)
	} else if run.Image != last {
		return f.refuse("its arguments for docker would run another image")
	}
	for name, value := range env {
		l.Env[name] = value
	}
	for _, setting := range l.Container.Settings {
		if port, plain := setting.Value.Plain(); setting.Name == "network.ports" && plain && !strings.HasPrefix(port, "0.0.0.0::") {
			setting.Value = schema.Literal(strings.TrimPrefix(port, "0.0.0.0:")) // The block's default is this machine alone.
		}
		setting.Value = concat(setting.Value)
	}
	if _, exact := named.(imageref.Digested); !exact {
		f.note(TagCanMove)
	}
	l.Args = args
	return l
}

// service makes a container one that stays, and listens where the entry's transport says.
func (f *filler) service(c *schema.Container, kind string, transport document.Object) {
	var written string
	for _, p := range parts(word(transport.Get("url")), "{", "}", func(name string) bool { return f.way.Input(strings.TrimLeft(name, "-")) != nil }) {
		if !p.filled {
			written += p.text
			continue
		}
		use := *f.way.Input(strings.TrimLeft(p.text, "-"))
		use.Required = true
		written += append(f.values(use), nil)[0].Fill("1")
	}
	u, err := url.Parse(written)
	if err != nil || u.Port() == "" {
		f.refuse("it does not say on which port it listens")
		return
	} else if len(items(transport.Get("headers"))) > 0 {
		f.refuse("it wants headers, which a docker block's service cannot send")
	}
	port := u.Port()
	c.Settings = slices.DeleteFunc(c.Settings, func(s *schema.Setting) bool {
		inside, published := strings.CutPrefix(strings.TrimPrefix(s.Value.Fill("x"), "127.0.0.1:"), u.Port()+":")
		if published = published && s.Name == "network.ports"; published {
			port = strings.TrimSuffix(inside, "/tcp")
		}
		return published
	})
	if c.Add("service.port", schema.Literal(port)); port != u.Port() {
		c.Add("service.host_port", schema.Literal(u.Port()))
	}
	if c.Add("service.path", schema.Literal(u.RequestURI())); kind == "sse" {
		c.Add("service.transport", schema.Literal(kind))
	}
}

// TagCanMove is the remark on an image that has no digest.
const TagCanMove = "The catalog gives no digest, so the image's tag can move. Pin it with mcpform lock."
