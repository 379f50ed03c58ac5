package catalog

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/schema"
)

// runner is a program that mcpform trusts to fetch a package and start it. Its lists have spaces between.
type runner struct {
	program string
	// others are the runtimes that an entry may hint at, and that program stands in for.
	others string
	// public holds the domains of the registry that it uses by itself, and source is its flag for another.
	public, source string
	// switches and valued are the flags that an entry may give it, and from those that name the package.
	switches, valued, from string
}

func runnerOf(registryType string) *runner {
	switch registryType {
	case "npm":
		return &runner{program: "npx", others: "node npm bun bunx pnpm pnpx yarn", public: "npmjs.org npmjs.com", source: "--registry", switches: "-y --yes -q --quiet", from: "-p --package"}
	case "pypi":
		return &runner{program: "uvx", others: "python python3 uv pip pipx", public: "pypi.org", source: "--default-index", switches: "-q --quiet", valued: "-p --python", from: "--from"}
	case "nuget":
		return &runner{program: "dnx", others: "dotnet", public: "nuget.org", source: "--source", switches: "-y --yes"}
	case "oci":
		return &runner{program: "docker", others: "podman"}
	}
	return nil
}

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func (f *filler) fromPackage(p document.Object) *schema.Launch {
	kind, hint := keyword(p.Get("registryType")), keyword(p.Get("runtimeHint"))
	r := runnerOf(kind)
	transport := cmp.Or(keyword(at(p, "transport", "type")), "stdio")
	switch {
	case !among("stdio streamable-http sse", transport):
		return f.refuse("mcpform does not know the transport %q", transport)
	case kind == "mcpb":
		return f.refuse("it is a bundle, which a desktop client installs by itself")
	case kind == "cargo":
		return f.refuse("a crate has to be built first. Run cargo install, and then mcpform add NAME -- PROGRAM")
	case r == nil:
		return f.refuse("mcpform runs npm, pypi, nuget and oci packages, and this is %q", kind)
	case among(r.others, hint):
		f.note("The entry would run it with %s; the block uses %s.", hint, r.program)
	case hint != "" && hint != r.program:
		return f.refuse("it wants to be run by %q, and mcpform runs %s packages only with %s", hint, kind, r.program)
	}
	if kind == "oci" {
		return f.fromImage(p, transport)
	}
	name, version := word(p.Get("identifier")), word(p.Get("version"))
	scope, rest, scoped := strings.Cut(strings.TrimPrefix(name, "@"), "/")
	switch {
	case !consistsOf(name, ".-") && (kind != "npm" || !scoped || name[0] != '@' || !consistsOf(scope, ".-") || !consistsOf(rest, ".-")):
		return f.refuse("%q is not the name of a package", name)
	case kind == "npm" && !pin.NPM.IsVersion(version) || kind != "npm" && !pin.PyPI.IsVersion(version):
		return f.refuse("%q is not an exact version%s", version, unfilled(version))
	case transport != "stdio":
		return f.refuse("it listens on a port, and mcpform keeps only containers running. Start it yourself, and then run mcpform add NAME --url URL")
	}
	l := &schema.Launch{Command: schema.Literal(r.program), Args: literals(f.runnerArgs(r, p, name, version)...)}
	l.Env = f.named(p.Get("environmentVariables"), false)
	for _, variable := range slices.Sorted(maps.Keys(l.Env)) {
		if steers(variable) && !f.given(variable) {
			f.refuse("it sets %s, which can make %s run something else", variable, r.program)
		}
	}
	args := f.arguments(p.Get("packageArguments"), "argument")
	if kind == "nuget" && args != nil {
		l.Args = append(l.Args, schema.Literal("--"))
	}
	l.Args = append(l.Args, args...)
	return l
}

func unfilled(text string) string {
	if strings.ContainsAny(text, "${") {
		return ", but a template that its publisher has not filled in"
	}
	return ""
}

// steers reports whether a variable has a say in what a runner fetches or loads.
func steers(name string) bool {
	name = strings.ToUpper(name)
	return among("PATH HOME NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED PYTHONPATH PYTHONHOME BASH_ENV ENV COMSPEC HTTP_PROXY HTTPS_PROXY ALL_PROXY SSL_CERT_FILE XDG_CONFIG_HOME DOTNET_STARTUP_HOOKS", name) ||
		slices.ContainsFunc([]string{"NPM_CONFIG_", "UV_", "PIP_", "NUGET_", "LD_PRELOAD", "LD_LIBRARY_", "LD_AUDIT", "DYLD_", "MCPFORM_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// runnerArgs returns the runner's arguments, up to the server's own.
func (f *filler) runnerArgs(r *runner, p document.Object, name, version string) (args []string) {
	if r.program != "uvx" {
		args = []string{"-y"}
	}
	if base := word(p.Get("registryBaseUrl")); base != "" {
		u, err := url.Parse(base)
		if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
			f.refuse("its registry is not an http or https URL")
		} else if !slices.ContainsFunc(strings.Fields(r.public), func(domain string) bool { return strings.HasSuffix("."+u.Hostname(), "."+domain) }) {
			if r.program == "uvx" && strings.Trim(u.Path, "/") == "" {
				u = u.JoinPath("simple")
			}
			args = append(args, r.source+"="+u.String())
			f.note("The package comes from %s, and not from your own registry.", u)
		}
	}
	var given []string
	for _, text := range f.arguments(p.Get("runtimeArguments"), "option", strings.Fields(r.switches)...) {
		given = append(given, text.Fill("…"))
	}
	from, program := "", ""
	for i := 0; i < len(given); i++ {
		flag, value, joined := strings.Cut(given[i], "=")
		if !joined && among(r.valued+" "+r.from, flag) && i+1 < len(given) {
			i++
			value = given[i]
		}
		// Only extras survive of how an entry names its own package.
		named, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(value, "@latest"), "@"+version), "=="+version), "]")
		named, extras, _ := strings.Cut(named, "[")
		switch {
		case among(r.switches, flag), from == "" && (given[i] == name || given[i] == name+"@"+version) && !among(r.from, flag):
		case among(r.valued, flag) && consistsOf(value, "."):
			args = append(args, flag, value)
		case among(r.from, flag) && named == name && extras == "":
			from = name
		case among(r.from, flag) && named == name && r.program == "uvx" && consistsOf(extras, ",-"):
			from = name + "[" + extras + "]"
		case from != "" && program == "" && consistsOf(given[i], ".-"):
			program = given[i]
		default:
			f.refuse("it gives %s the argument %q, which could make it run something else", r.program, flag)
		}
	}
	switch {
	case r.program == "dnx":
		return append([]string{name + "@" + version, "--yes"}, args[1:]...)
	case from == "":
		return append(args, name+"@"+version)
	case r.program == "uvx":
		return append(args, "--from", from+"=="+version, cmp.Or(program, name))
	}
	return append(args, "--package", from+"@"+version, cmp.Or(program, path.Base(name)))
}
