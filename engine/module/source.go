// Package module gets the modules that live in other git repositories: their sources, their pins, and their content.
// Only Fetch runs a program or reaches the network.
package module

import (
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Source is a folder of a git repository. It holds no credential, and no part of it can be taken for an option.
type Source struct {
	// Folder is "." for the repository's root, and Ref is "" for its default branch.
	URL, Folder, Ref string
}

// ParseSource reads git::URL//FOLDER?ref=REF. Its errors quote nothing of the text.
func ParseSource(text string) (Source, error) {
	rest, ok := strings.CutPrefix(text, "git::")
	if !ok {
		return Source{}, errors.New(`it has to start with "./", "../" or "git::"`)
	}
	if strings.ContainsFunc(rest, func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' }) {
		return Source{}, errors.New("it holds a backslash or a character that cannot be shown")
	}
	var s Source
	rest, query, asks := strings.Cut(rest, "?")
	if s.Ref, ok = strings.CutPrefix(query, "ref="); asks && (!ok || !isRef(s.Ref)) {
		return Source{}, errors.New("only ref=TAG, ref=BRANCH or ref=COMMIT can follow the question mark")
	}
	start := 0
	if i := strings.Index(rest, "://"); i >= 0 {
		start = i + len("://")
	}
	place, folder, _ := strings.Cut(rest[start:], "//")
	s.URL, s.Folder = rest[:start]+place, path.Clean(folder)
	if s.Folder != "." && !Carries(s.Folder) {
		return Source{}, errors.New("its folder has to be inside the repository, and cannot start with a dot")
	}
	if err := checkURL(s.URL); err != nil {
		return Source{}, err
	}
	return s, nil
}

func isRef(ref string) bool {
	return ref != "" && !strings.ContainsAny(ref[:1], "-+") && !strings.ContainsAny(ref, " ~^:?*[&") && !strings.Contains(ref, "..") && !strings.Contains(ref, "@{")
}

func checkURL(address string) error {
	transport := errors.New("its URL has to be https://, http://, ssh://, git://, file:// or USER@HOST:PATH")
	credential := errors.New("its URL holds a credential; leave that to git's credential helper, or to ssh")
	if !strings.Contains(address, "://") {
		host, folder, ok := strings.Cut(address, ":")
		user, name, _ := strings.Cut(host, "@")
		switch {
		case !ok || len(host) < 2 || strings.ContainsAny(host, "/ []") || folder == "" || strings.ContainsAny(folder[:1], ":-") || strings.HasPrefix(user, "-") || strings.HasPrefix(name, "-"):
			return transport
		case strings.Contains(folder, "@"):
			return credential
		}
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, u.Scheme) || !strings.HasPrefix(address, u.Scheme+"://") ||
		(u.Host == "") != (u.Scheme == "file") || strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-") || u.Fragment != "" {
		return transport
	}
	// Over HTTP a token can stand in the user's place, and a password with a slash in it reads as a port and a path.
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" || u.Port() != "" && strings.Contains(u.Path, "@") {
		return credential
	}
	return nil
}

// OnDisk reports whether the repository is on this machine.
func (s Source) OnDisk() bool { return strings.HasPrefix(s.URL, "file:") }

// String returns the source in its one canonical spelling.
func (s Source) String() string {
	text := "git::" + s.URL
	if s.Folder != "." {
		text += "//" + s.Folder
	}
	if s.Ref != "" {
		text += "?ref=" + s.Ref
	}
	return text
}

// Carries reports whether a path, relative to a repository's root, can be part of a fetched module. Names that start
// with a dot cannot: in a vendored copy they would give orders to git and to the clients.
func Carries(name string) bool {
	return filepath.IsLocal(name) && !strings.Contains("/"+name, "/.") && !strings.Contains(name, `\`)
}
