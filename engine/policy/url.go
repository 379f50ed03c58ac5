package policy

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"strings"
)

// address is a URL, or a pattern of URLs, taken apart. The path has its escapes undone.
type address struct {
	scheme      string
	host        host
	path, query string
}

func parseURLPattern(written string) (*address, error) {
	if written == "*" {
		written = "*://*"
	}
	a, ok := parseAddress(written, true)
	if !ok {
		return nil, errors.New("write it as SCHEME://HOST[:PORT][/PATH], such as https://*.example.com/*, with the host in ASCII")
	}
	return a, nil
}

// parseAddress refuses a URL in which clients could find different hosts or paths.
func parseAddress(written string, pattern bool) (*address, bool) {
	written, _, _ = strings.Cut(written, "#")
	scheme, rest, _ := strings.Cut(written, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, escaped, hasPath := strings.Cut(rest, "/")
	a := &address{scheme: strings.ToLower(scheme), query: query}
	if a.scheme == "" || strings.Trim(a.scheme, "abcdefghijklmnopqrstuvwxyz") != "" && (!pattern || strings.Trim(a.scheme, "abcdefghijklmnopqrstuvwxyz*") != "") {
		return nil, false
	}
	// Browsers' parsers read \ as /, and drop tabs and line ends.
	if strings.ContainsFunc(strings.ReplaceAll(rest, hole, ""), func(r rune) bool { return r == '\\' || isControl(r) }) || strings.HasSuffix(rest, " ") {
		return nil, false
	}
	if !pattern {
		authority = authority[strings.LastIndexByte(authority, '@')+1:]
	}
	var ok bool
	var err error
	a.host, ok = parseHost(authority, pattern)
	if a.path, err = url.PathUnescape("/" + escaped); pattern && !hasPath {
		a.path = "/*"
	}
	return a, ok && err == nil
}

// hostIsReference reports whether a reference comes before the end of a URL's host.
func hostIsReference(written string) bool {
	before, _, found := strings.Cut(written, hole)
	_, rest, _ := strings.Cut(before, "://")
	return found && !strings.ContainsAny(rest, "/?#")
}

func (p *address) matches(a *address, deny bool) bool {
	// Who denies a host's https does not mean to allow its http.
	scheme := glob(p.scheme, a.scheme) || deny && (p.scheme == "https" && p.host.name != "*" || p.scheme == strings.Replace(a.scheme, "ws", "http", 1))
	port := "80"
	if a.scheme == "https" || a.scheme == "wss" {
		port = "443"
	}
	if !scheme || !p.host.matches(a.host, port, deny) || !glob(cmp.Or(p.query, "*"), a.query) {
		return false
	}
	// A server may or may not resolve dot segments and doubled slashes.
	clean := path.Clean(strings.ReplaceAll(a.path, `\`, "/"))
	resolved := glob(p.path, clean) || glob(p.path, clean+"/")
	if deny {
		return resolved || glob(p.path, a.path)
	}
	return p.path == "/*" || resolved && glob(p.path, a.path) && !climbs(a.path)
}

// climbs reports whether a path has a .. segment.
func climbs(text string) bool {
	for segment := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(`/\;=`, r) }) {
		if segment == ".." {
			return true
		}
	}
	return false
}
