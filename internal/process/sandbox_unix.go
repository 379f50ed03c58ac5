//go:build linux || darwin

package process

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// confine changes the orders so that they run the server in its sandbox. On Linux it returns the
// rules, for the keeper to apply.
func confine(spec Spec, o *orders) (*os.File, error) {
	if err := canConfine(); err != nil {
		return nil, err
	}
	reach, err := spec.Sandbox.resolve()
	if err != nil {
		return nil, err
	}
	// It is not under State, because a socket's path has room for only about a hundred bytes.
	temp, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's temporary folder: %w", err)
	}
	o.temp = absolute("", temp)
	cache := filepath.Join(o.temp, "cache")
	if spec.State != "" {
		cache = filepath.Join(spec.State, "cache", cacheName(o.argv, reach))
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the sandbox's cache: %w", err)
	}

	needs := &needs{env: spec.Env, dir: spec.Dir, home: realPath(cmp.Or(getenv(spec.Env, "HOME"), os.Getenv("HOME")))}
	needs.command(o.argv)
	npmrc := filepath.Join(o.temp, "npmrc")
	if err := os.WriteFile(npmrc, []byte(needs.registrySettings()), 0o600); err != nil {
		return nil, fmt.Errorf("cannot write the sandbox's npm settings: %w", err)
	}
	o.env = override(o.env, spec.Sandbox.Declared,
		"TMPDIR="+o.temp, "TMP="+o.temp, "TEMP="+o.temp, "XDG_CACHE_HOME="+cache,
		"npm_config_userconfig="+npmrc, "npm_config_cache="+cache+"/npm", "npm_config_update_notifier=false",
		"UV_CACHE_DIR="+cache+"/uv", "UV_TOOL_DIR="+cache+"/uv-tools", "UV_PYTHON_INSTALL_DIR="+cache+"/uv-python",
		"PIP_CACHE_DIR="+cache+"/pip", "PIPX_HOME="+cache+"/pipx", "BUN_INSTALL_CACHE_DIR="+cache+"/bun", "DENO_DIR="+cache+"/deno")
	reach.ReadWrite = append(reach.ReadWrite, realPath(o.temp), realPath(cache))
	reach.ReadOnly = append(reach.ReadOnly, needs.paths...)
	return enforce(reach, o)
}

// resolve checks the listed paths, and follows their links.
func (s *Sandbox) resolve() (Sandbox, error) {
	found := Sandbox{ReadWrite: slices.Clone(s.ReadWrite), ReadOnly: slices.Clone(s.ReadOnly)}
	for _, paths := range [][]string{found.ReadWrite, found.ReadOnly} {
		for i, path := range paths {
			var err error
			switch paths[i], err = filepath.EvalSymlinks(path); {
			case !filepath.IsAbs(path):
				return found, fmt.Errorf("the sandbox's path %q is not absolute", path)
			case errors.Is(err, fs.ErrNotExist):
				return found, fmt.Errorf("the sandbox's path %s does not exist: create it, or take it out of allowed_paths or read_only_paths", path)
			case err != nil:
				return found, fmt.Errorf("the sandbox's path %s cannot be reached: %w", path, err)
			}
		}
	}
	// Landlock only ever adds rights, so such a path would be writable after all.
	for i, inner := range found.ReadOnly {
		for j, outer := range found.ReadWrite {
			if within(inner, outer) {
				return found, fmt.Errorf("%s cannot be read-only, since it is within the writable %s: allow narrower paths instead", s.ReadOnly[i], s.ReadWrite[j])
			}
		}
	}
	return found, nil
}

// cacheName gives each command and reach a cache of its own, so that no server plants code for another.
func cacheName(argv []string, reach Sandbox) string {
	hash := fnv.New128a()
	fmt.Fprintf(hash, "%q%q%q", argv, reach.ReadWrite, reach.ReadOnly)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// override sets variables, but for those that are to be kept. npm ignores the case of its own.
func override(env, keep []string, entries ...string) []string {
	env = slices.Clone(env)
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		same := func(other string) bool {
			name, _, _ := strings.Cut(other, "=")
			return key == name || strings.HasPrefix(key, "npm_") && strings.EqualFold(key, name)
		}
		if !slices.ContainsFunc(keep, same) {
			env = append(slices.DeleteFunc(env, same), entry)
		}
	}
	return env
}

// within reports whether path is folder, or lies under it.
func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// realPath follows links, and gives nothing for a path that leads nowhere.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
