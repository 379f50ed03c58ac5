//go:build linux || darwin

package process

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// needs collects what a command must read in order to start. A folder is added only when its
// layout shows it to be an installation, never for being near a program.
type needs struct {
	env       []string
	dir, home string
	// paths exist and hold no links.
	paths []string
	seen  []string
}

// add adds those of the paths that exist, unless one holds the home or the working folder.
func (n *needs) add(paths ...string) {
	for _, path := range paths {
		path = realPath(path)
		holdsDir := within(realPath(n.dir), path) && filepath.Base(path) != "node_modules"
		if filepath.IsAbs(path) && !holdsDir && !within(n.home, path) && !slices.Contains(n.paths, path) {
			n.paths = append(n.paths, path)
		}
	}
}

// addUnder adds named parts of a folder, but not one that is a link to somewhere else.
func (n *needs) addUnder(folder string, names ...string) {
	folder = realPath(folder)
	for _, name := range names {
		if path := realPath(filepath.Join(folder, name)); folder != "" && within(path, folder) {
			n.add(path)
		}
	}
}

// command adds a command's program, and the scripts among its arguments.
func (n *needs) command(argv []string) {
	n.program(argv[0])
	interpreter := slices.Contains([]string{"node", "python", "ruby", "perl", "php", "sh", "bash", "dash", "zsh"}, commandName(argv[0]))
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".rb", ".pl", ".php", ".sh", ".jar"}
	for i, argument := range argv[1:] {
		path := absolute(n.dir, argument)
		target := realPath(path)
		// A link counts for what it leads to, since a server that may write there could point it at anything.
		first := interpreter && i == 0 && target == filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
		if (first || slices.Contains(extensions, filepath.Ext(target))) && isFile(target) {
			n.add(target)
			n.modules(target)
		}
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "npm_config_cafile"} {
		n.certificates(getenv(n.env, name))
	}
	n.add(filepath.SplitList(getenv(n.env, "SSL_CERT_DIR"))...)
}

// certificates adds a file of trusted authorities.
func (n *needs) certificates(path string) {
	if path = absolute(n.dir, path); isFile(path) {
		n.add(path)
	}
}

// program adds a program, its installation, and the programs that it will run in turn.
func (n *needs) program(name string) {
	path, err := locate(name, n.env, n.dir)
	if err != nil || slices.Contains(n.seen, path) {
		return
	}
	n.seen = append(n.seen, path)
	target := realPath(path)
	n.add(target)
	n.modules(target)
	// A virtual environment's python is a link out of it, so both ends count.
	n.installation(path)
	if target != path {
		n.installation(target)
	}
	for _, interpreter := range interpreters(target) {
		n.program(interpreter)
	}
	switch commandName(path) {
	case "sh", "bash", "dash", "zsh":
		// Wrappers, such as those of pnpm and pip, go on to a runtime.
		n.program("node")
		n.program("python3")
	case "uvx", "uv":
		n.program(filepath.Join(filepath.Dir(target), "uv"))
		n.program("python3")
		n.program("python")
		n.uvSettings()
	}
}

// modules adds the outermost node_modules around a file, where its dependencies lie.
func (n *needs) modules(path string) {
	if before, _, ok := strings.Cut(path, "/node_modules/"); ok {
		n.add(before + "/node_modules")
	}
}

// installation adds the parts of the runtime, if any, whose bin or shims folder holds a program.
func (n *needs) installation(program string) {
	if brew, _, ok := strings.Cut(program, "/Cellar/"); ok {
		n.addUnder(brew, "Cellar", "opt", "bin", "lib", "share", "Frameworks", "etc/openssl@3", "etc/ca-certificates")
		return
	}
	folder := filepath.Dir(program)
	root := realPath(filepath.Dir(folder))
	if name := filepath.Base(folder); name != "bin" && name != "shims" || root == "" || root == "/" || root == "/usr" {
		return
	}
	if slices.Contains([]string{"pyenv", "rbenv", "nodenv", "asdf", "mise", "volta"}, strings.TrimPrefix(filepath.Base(root), ".")) {
		n.addUnder(root, "bin", "shims", "libexec", "lib", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", "tools")
		n.addUnder(n.home, ".tool-versions")
		n.addUnder(n.dir, ".tool-versions", ".python-version", ".ruby-version", ".node-version")
		return
	}
	libraries := []string{"lib/node_modules", "lib/ruby"}
	files, _ := os.ReadDir(filepath.Join(root, "lib"))
	for _, file := range files {
		if name := commandName(file.Name()); file.IsDir() && (name == "python" || name == "pypy") {
			libraries = append(libraries, "lib/"+file.Name())
		}
	}
	if settings := head(filepath.Join(root, "pyvenv.cfg"), 4<<10); settings != "" {
		n.addUnder(root, "pyvenv.cfg")
		n.program(filepath.Join(root, "bin", "python"))
		for line := range strings.Lines(settings) {
			if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
				n.program(filepath.Join(strings.TrimSpace(value), "python3"))
			}
		}
	}
	// These folders hold the user's own things next to whatever was installed into them.
	if within(n.home, root) || root == filepath.Join(n.home, ".local") || within(realPath(n.dir), root) || exists(root, ".git") {
		n.addUnder(root, libraries...)
	} else if exists(root, append(libraries, "conda-meta", "include/node", "lib/jvm.cfg", "pkg/tool")...) {
		n.addUnder(root, "bin", "lib", "lib64", "libexec", "include", "share", "ssl", "conf", "pkg", "Python")
	}
}

// exists reports whether a folder holds any of the names.
func exists(folder string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// uvSettings adds the Pythons that uv has installed, and its settings if they show no sign of a credential.
func (n *needs) uvSettings() {
	data := cmp.Or(getenv(n.env, "XDG_DATA_HOME"), n.home+"/.local/share")
	n.add(cmp.Or(getenv(n.env, "UV_PYTHON_INSTALL_DIR"), data+"/uv/python"))
	path := cmp.Or(getenv(n.env, "UV_CONFIG_FILE"), cmp.Or(getenv(n.env, "XDG_CONFIG_HOME"), n.home+"/.config")+"/uv/uv.toml")
	text := strings.ToLower(head(path, 1<<20))
	if text != "" && !strings.ContainsAny(text, "@?") && !strings.Contains(text, "token") && !strings.Contains(text, "password") {
		n.add(path)
	}
}

// registrySettings returns the lines of the user's npm settings that say how to reach a registry.
// Tokens have other keys, and an address that holds a login loses it.
func (n *needs) registrySettings() string {
	path := cmp.Or(getenv(n.env, "npm_config_userconfig"), getenv(n.env, "NPM_CONFIG_USERCONFIG"), n.home+"/.npmrc")
	keys := []string{"registry", "proxy", "https-proxy", "noproxy", "strict-ssl", "cafile", "ca", "ca[]",
		"ignore-scripts", "before", "min-release-age", "offline", "prefer-offline", "yes", "audit", "fund"}
	var kept strings.Builder
	for line := range strings.Lines(head(path, 1<<20)) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if !slices.Contains(keys, key) && (!strings.HasPrefix(key, "@") || !strings.HasSuffix(key, ":registry")) {
			continue
		}
		if scheme, rest, ok := strings.Cut(value, "://"); ok {
			host, _, _ := strings.Cut(rest, "/")
			value = scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
		}
		if key == "cafile" {
			n.certificates(strings.Trim(value, `"'`))
		}
		kept.WriteString(key + "=" + value + "\n")
	}
	return kept.String()
}
