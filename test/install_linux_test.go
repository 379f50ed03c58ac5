package test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// TestInstall installs mcpform in each way that docs/install.md gives for Linux, and follows the quick start with it.
func TestInstall(t *testing.T) {
	t.Parallel()
	_, err := binary() // It fetches and compiles the modules, so that the rest needs no network.
	must(t, err)
	clone := cloneOfThisTree(t)
	version := regexp.MustCompile(`var version = "(.*)"`).FindStringSubmatch(read(t, clone.path("cmd/mcpform/main.go")))[1]
	platform := runtime.GOOS + "/" + runtime.GOARCH

	t.Run("go install", func(t *testing.T) {
		feed(t, clone.build("go", "install", "./cmd/mcpform"), "")
		same(t, "the version", "mcpform "+version+" "+platform+"\n", quickStart(t, filepath.Join(clone.home, "go/bin")))
	})

	t.Run("packages", func(t *testing.T) {
		for _, program := range []string{"goreleaser", "dpkg", "tar"} {
			if _, err := exec.LookPath(program); err != nil {
				unavailable(t, "needs "+program)
			}
		}
		// One platform and no -trimpath, so that what is compiled already serves.
		config := clone.path(".goreleaser.yaml")
		replace(t, config, "[linux, darwin, windows]", "[linux]")
		replace(t, config, "[amd64, arm64]", "["+runtime.GOARCH+"]")
		replace(t, config, "- -trimpath", "- -trimpath=false")
		replace(t, config, "[deb, rpm]", "[deb]")
		feed(t, clone.build("goreleaser", "release", "--snapshot", "--skip=scoop"), "")

		snapshot := version + "-snapshot." + strings.TrimSpace(clone.git("rev-parse", "--short", "HEAD"))
		name := fmt.Sprintf("dist/mcpform_%s_linux_%s", snapshot, runtime.GOARCH)
		archive, deb := clone.path(name+".tar.gz"), clone.path(name+".deb")
		digest := func(path string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, path)))) }
		contains(t, read(t, clone.path("dist/checksums.txt")), digest(archive), digest(deb))
		contains(t, read(t, clone.path("dist/homebrew/Casks/mcpform.rb")), digest(archive))

		unpacked := t.TempDir()
		feed(t, clone.command("tar", "-xzf", archive, "-C", unpacked), "")
		same(t, "the archive's version", "mcpform "+snapshot+" "+platform+"\n", quickStart(t, unpacked))
		contains(t, read(t, filepath.Join(unpacked, "man/mcpform-plan.1")), "mcpform plan")
		contains(t, read(t, filepath.Join(unpacked, "completions/_mcpform")), "#compdef mcpform")

		root := t.TempDir()
		write(t, filepath.Join(root, "var/lib/dpkg/status"), "")
		// The last option outweighs a slim image's own, which leave out man pages.
		feed(t, clone.command("dpkg", "--root="+root, "--log="+root+"/log", "--force-not-root", "--force-bad-path", "--path-include=*", "--install", deb), "")
		same(t, "the deb's version", "mcpform "+snapshot+" "+platform+"\n", quickStart(t, filepath.Join(root, "usr/bin")))
		contains(t, read(t, filepath.Join(root, "usr/share/man/man1/mcpform.1")), "mcpform plan")
		contains(t, read(t, filepath.Join(root, "usr/share/bash-completion/completions/mcpform")), "__start_mcpform")
	})
}

// cloneOfThisTree commits the files of this tree to a scratch repository, and clones that by its URL.
func cloneOfThisTree(t *testing.T) *project {
	t.Helper()
	tree, err := filepath.Abs("..")
	must(t, err)
	m := newMachine(t)
	origin := m.newProject("origin")
	origin.git("--work-tree="+tree, "add", "--all")
	origin.git("-c", "maintenance.auto=false", "commit", "-q", "-m", "All")
	clone := &project{m, filepath.Join(m.root, "clone")}
	origin.git("clone", "-q", "file://"+origin.dir, clone.dir)

	caches, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	must(t, err)
	m.env["GOMODCACHE"], m.env["GOCACHE"], _ = strings.Cut(strings.TrimSpace(string(caches)), "\n")
	m.env["GOPROXY"], m.env["CGO_ENABLED"] = "off", "0"
	return clone
}

// build prepares a program that compiles, which takes as long as it takes.
func (p *project) build(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, p.command(program).Env
	return cmd
}

// quickStart follows the README with the mcpform in a folder, as a user with an empty home and only git beside it.
// It returns what mcpform version prints.
func quickStart(t *testing.T, bin string) string {
	t.Helper()
	p := newMachine(t).newProject("shop")
	git, err := exec.LookPath("git")
	must(t, err)
	must(t, os.Symlink(git, filepath.Join(p.root, "git")))
	p.env = map[string]string{"HOME": p.home, "PATH": bin + ":" + p.root, "TMPDIR": p.env["TMPDIR"], "MCPFORM_PROVIDER_TIMEOUT": patience.String()}
	mcpform := func(args ...string) *process { return p.start(filepath.Join(bin, "mcpform"), args...) }

	mcpform("init").exits(0)
	contains(t, read(t, p.path("mcpform.hcl")), "mcpform")
	write(t, p.path("mcpform.hcl"), read(t, "../examples/quickstart/mcpform.hcl"))
	contains(t, mcpform("plan").exits(0), "files", "tracker")
	mcpform("check").exits(2)
	mcpform("apply", "-y").exits(0)
	contains(t, read(t, p.path(".mcp.json")), "@modelcontextprotocol/server-filesystem", "Bearer ${TRACKER_TOKEN}")
	mcpform("check").exits(0)
	mcpform("restore", "-y").exits(0)
	lacks(t, read(t, p.path(".mcp.json")), "tracker")
	contains(t, mcpform("__complete", "app").exits(0), "apply")
	return mcpform("version").exits(0)
}
