package policy

import (
	"cmp"
	"errors"
	"strings"

	"github.com/distribution/reference"
)

const hub = "docker.io"

// image is an image's name, or a pattern of names, with Docker's defaults filled in.
type image struct {
	registry          host
	path, tag, digest string
	// anywhere is set for a pattern that starts with * and names no registry.
	anywhere bool
}

func parseImagePattern(written string) (*image, error) {
	p, ok := splitImage(written, true)
	if !ok || p.path == "" || strings.ContainsFunc(p.path, func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789._-/*", r) }) ||
		strings.Contains("/"+p.path+"/", "//") || strings.ContainsAny(p.tag+p.digest, " /") {
		return nil, errors.New("write it as [REGISTRY/]NAME[:TAG][@DIGEST], such as ghcr.io/acme/*, with the name in lower case")
	}
	return p, nil
}

func parseImage(written string) (*image, bool) {
	if _, err := reference.ParseNormalizedNamed(written); err != nil {
		return nil, false
	}
	return splitImage(written, false)
}

func splitImage(written string, pattern bool) (*image, bool) {
	m, ok := &image{registry: host{name: hub}}, true
	m.path, m.digest, _ = strings.Cut(written, "@")
	if i := strings.LastIndexByte(m.path, ':'); i > strings.LastIndexByte(m.path, '/') {
		m.path, m.tag = m.path[:i], m.path[i+1:]
	}
	if first, rest, nested := strings.Cut(m.path, "/"); nested && (strings.ContainsAny(first, ".:") || first == "localhost" || first != strings.ToLower(first)) {
		m.registry, ok = parseHost(first, pattern)
		m.path = rest
	} else {
		m.anywhere = strings.HasPrefix(m.path, "*")
	}
	if m.registry.name == "index."+hub || m.registry.name == "registry-1."+hub || m.registry.name == "registry.hub.docker.com" {
		m.registry.name = hub
	}
	if m.registry.name == hub && !strings.Contains(m.path, "/") && !strings.HasPrefix(m.path, "*") {
		m.path = "library/" + m.path
	}
	return m, ok
}

func (p *image) matches(m *image, deny bool) bool {
	named := p.registry.matches(m.registry, "443", deny) && glob(p.path, m.path)
	if p.anywhere && (deny || p.path == "*") {
		named = named || glob(p.path, m.registry.name+"/"+m.path)
	}
	// lock adds only a digest to an image without a tag.
	tag := m.tag
	if m.digest == "" || !deny || !strings.Contains(p.path, "*") {
		tag = cmp.Or(tag, "latest")
	}
	return named && glob(cmp.Or(p.tag, "*"), tag) && (p.digest == "" || m.digest != "" && glob(p.digest, m.digest))
}
