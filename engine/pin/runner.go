package pin

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mcpform/mcpform/schema"
)

// runner is a program that fetches a package and runs it. Its flags are listed with spaces around each.
type runner struct {
	kind Kind
	// replacing flags name the package in place of the first argument, and adding ones name further packages.
	replacing, adding string
	// registry flags say where packages come from. switches take no value; any other flag is taken to have one.
	registry, switches string
}

func runnerOf(program string) *runner {
	switch program {
	case "npx":
		return &runner{
			kind: NPM, replacing: " -p --package ", registry: " --registry --userconfig --before ",
			switches: " -y --yes --no -q --quiet -s --silent --offline --prefer-offline --prefer-online --ignore-scripts --ignore-existing --legacy-peer-deps --force -f --verbose ",
		}
	case "uvx":
		return &runner{
			kind: PyPI, replacing: " --from ", adding: " -w --with ",
			registry: " --index --default-index -i --index-url --extra-index-url -f --find-links --index-strategy --prerelease --exclude-newer --config-file -p --python ",
			switches: " -q -qq --quiet -v -vv --verbose -n -U --upgrade --refresh --reinstall --isolated --offline --native-tls --system-certs --managed-python --compile-bytecode --preview ",
		}
	}
	return nil
}

func (r *runner) find(args []*schema.Text, i int) (subjects []Subject) {
	var registry []string
	replaced := false
	for ; i < len(args); i++ {
		word := args[i].Fill("x")
		if word == "--" {
			i++
			break
		} else if !strings.HasPrefix(word, "-") {
			break
		}
		flag, _, joined := strings.Cut(word, "=")
		among := func(flags string) bool { return strings.Contains(flags, " "+flag+" ") }
		lead := flag + "="
		if !joined {
			if among(r.switches) || strings.HasPrefix(flag, "--no-") || i+1 == len(args) {
				continue
			}
			lead, i = "", i+1
		}
		switch value := strings.TrimPrefix(known(args[i]), lead); {
		case among(r.replacing), among(r.adding):
			subjects, replaced = append(subjects, r.subject(value, i, lead, "==")), replaced || among(r.replacing)
		case among(r.registry):
			registry = append(registry, flag, value)
		}
	}
	switch {
	case replaced:
	case i < len(args):
		subjects = append(subjects, r.subject(known(args[i]), i, "", "@"))
	default: // A flag that is not known here has been given the package for its value.
		subjects = append(subjects, Subject{Kind: r.kind})
	}
	for i := range subjects {
		subjects[i].Registry = registry
	}
	return subjects
}

var (
	npmPackage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@([\w.^~<>=*|+ -]*))?$`)
	})
	pythonPackage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(\[[\w,. -]*\])?(?:@([\w.+!-]+)| *([<>=!~][\w.<>=!~*,+ -]*))?$`)
	})
)

// subject reads a package's name. lead is the flag that it shares its argument with, and equals what uvx puts before a version there.
func (r *runner) subject(written string, arg int, lead, equals string) Subject {
	s := Subject{Kind: r.kind, Written: written, arg: arg}
	if strings.HasSuffix(written, ".tgz") || strings.HasSuffix(written, ".whl") || strings.HasSuffix(written, ".tar.gz") {
		return s
	}
	if r.kind == NPM {
		if m := npmPackage().FindStringSubmatch(written); m != nil {
			s.Name, s.Wanted, s.prefix = m[1], m[2], lead+m[1]+"@"
		}
	} else if m := pythonPackage().FindStringSubmatch(written); m != nil {
		if s.Name, s.Wanted, s.prefix = m[1], m[4], lead+m[1]+m[2]+equals; m[3] != "" && m[3] != "latest" {
			s.Wanted = "==" + m[3]
		}
	}
	return s
}
