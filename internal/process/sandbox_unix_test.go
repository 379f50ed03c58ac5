//go:build linux || darwin

package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func init() {
	// It tries each "verb path", and prints those that worked.
	parts["try"] = func(args []string) {
		for _, attempt := range args {
			verb, path, _ := strings.Cut(attempt, " ")
			var err error
			switch path = os.ExpandEnv(path); verb {
			case "read":
				_, err = os.ReadFile(path)
			case "list":
				_, err = os.ReadDir(path)
			case "write":
				err = os.WriteFile(path, nil, 0o600)
			case "truncate":
				err = os.Truncate(path, 0)
			case "remove":
				err = os.Remove(path)
			}
			if err == nil {
				fmt.Println(attempt)
			}
		}
	}
}

// scratch returns a home folder, and a spec for a sandbox in it that lists nothing.
func scratch(t *testing.T) (string, Spec) {
	t.Helper()
	if err := canConfine(); err != nil {
		t.Skip(err)
	}
	home := realPath(t.TempDir())
	write(t, home+"/private", "x", 0o600)
	write(t, home+"/project/private", "x", 0o600)
	return home, Spec{Env: []string{"HOME=" + home, "PATH=/usr/bin:/bin"}, Dir: home + "/project", State: home + "/state", Sandbox: &Sandbox{}}
}

// wantReach runs a command that ends in the "try" part, and checks what it could do.
func wantReach(t *testing.T, spec Spec, allowed, refused []string) {
	t.Helper()
	spec.Argv = append(append(spec.Argv, allowed...), refused...)
	if got, want := outputOf(t, spec), strings.Join(allowed, "\n")+"\n"; got != want {
		t.Errorf("it could\n%swant\n%s", got, want)
	}
}

func TestSandboxReach(t *testing.T) {
	home, spec := scratch(t)
	write(t, home+`/r "w/file`, "x", 0o600)
	write(t, home+"/ro/file", "x", 0o600)
	_ = os.Symlink(home+"/private", home+"/ro/link")
	spec.Argv = server("try")
	spec.Sandbox = &Sandbox{ReadWrite: []string{home + `/r "w`}, ReadOnly: []string{home + "/ro", write(t, home+"/single", "x", 0o600)}}
	wantReach(t, spec, []string{
		`read $HOME/r "w/file`, `write $HOME/r "w/new`, `remove $HOME/r "w/file`, "read $HOME/ro/file", "list $HOME/ro", "read $HOME/single",
		"write $TMPDIR/file", "write $XDG_CACHE_HOME/file", "write /dev/null", "read /etc/passwd",
	}, []string{
		"read $HOME/private", "list $HOME", "write $HOME/new", "truncate $HOME/private", "remove $HOME/private", "read private",
		"write $HOME/ro/file", "truncate $HOME/single", "read $HOME/ro/link", "list $TMPDIR/..", "list $HOME/state", "list $XDG_CACHE_HOME/..",
		fmt.Sprintf("read /proc/%d/environ", os.Getpid()), fmt.Sprintf("read /proc/%d/root$HOME/private", os.Getpid()),
	})
	if _, err := os.ReadFile(home + "/private"); err != nil {
		t.Errorf("the launcher is confined too: %v", err)
	}
}

func TestSandboxOpensOnlyInstallations(t *testing.T) {
	self := realPath(server()[0])
	for _, c := range []struct{ program, needed, private string }{
		{"bin/tool", "", "bin/other"},
		{"project/tool", "", "project/other"},
		{"project/bin/tool", "", "project/lib/other"},
		{"code/bin/tool", "", "code/lib/other"},
		{".local/bin/tool", ".local/lib/python3.12/a.py", ".local/share/other"},
		{"project/node_modules/a/cli", "project/node_modules/b/index.js", "project/other"},
		{".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/lib/node_modules/npm/a", ".nvm/versions/node/v22/etc/npmrc"},
		{"conda/bin/tool", "conda/lib/python3.12/os.py", "conda/.condarc"},
		{".pyenv/shims/tool", ".pyenv/versions/3.12/bin/python", ".pyenv/other"},
		{"brew/Cellar/a/1/bin/tool", "brew/Cellar/b/1/lib/b.so", "brew/var/other"},
	} {
		t.Run(c.program, func(t *testing.T) {
			home, spec := scratch(t)
			spec.Argv = []string{write(t, filepath.Join(home, c.program), "#!"+self+" "+serverArgument+"\n", 0o700), "try"}
			allowed := []string{"read $HOME/" + c.program}
			if c.needed != "" {
				allowed = append(allowed, "read "+write(t, filepath.Join(home, c.needed), "x", 0o600))
			}
			wantReach(t, spec, allowed, []string{"read " + write(t, filepath.Join(home, c.private), "x", 0o600), "read $HOME/private"})
		})
	}
}

func TestSandboxRunsANamedScript(t *testing.T) {
	home, spec := scratch(t)
	write(t, home+"/project/run.sh", `cat "$1" || cat "$npm_config_userconfig"; echo "$TMPDIR"`, 0o600)
	write(t, home+"/.npmrc", "registry=https://me:hush@a.test/\n//a.test/:_authToken=hush\n@b:registry = https://b.test/@b\n", 0o600)
	_ = os.Symlink("private", home+"/project/link.sh")
	spec.Argv = []string{"sh", "run.sh", "private", "link.sh"}
	temp, ok := strings.CutPrefix(outputOf(t, spec), "registry=https://a.test/\n@b:registry=https://b.test/@b\n")
	if temp = strings.TrimSpace(temp); !ok || !strings.Contains(temp, tempPrefix) || isFolder(temp) {
		t.Errorf("got %q; the folder is left: %v", temp, isFolder(temp))
	}
}

func TestBadSandboxes(t *testing.T) {
	home, spec := scratch(t)
	for want, sandbox := range map[string]Sandbox{
		"absent does not exist": {ReadOnly: []string{home + "/absent"}},
		"is not absolute":       {ReadWrite: []string{"."}},
		"cannot be read-only":   {ReadWrite: []string{home}, ReadOnly: []string{home + "/project"}},
	} {
		spec.Argv, spec.Sandbox = server("echo"), &sandbox
		_, err := Start(spec)
		wantError(t, err, want)
	}
}
