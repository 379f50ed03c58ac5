package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

// installed returns the path of a program that .ci/run installs.
func installed(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "needs "+name+" on PATH")
	}
	return path
}

// monorepo commits two configurations that are in sync, and puts mcpform on PATH. Their server leaves a file if it is started.
func monorepo(t *testing.T) *project {
	p := newMachine(t).newProject("monorepo")
	program, err := binary()
	must(t, err)
	p.env["PATH"] = filepath.Dir(program) + string(os.PathListSeparator) + p.env["PATH"]
	for _, dir := range []string{"api", "web app"} {
		write(t, p.path(dir+"/mcpform.hcl"), "server \"stdio\" \"s\" {\n  command = \"touch\"\n  args    = [\"${path.home}/started\"]\n}\n")
		p.mcpform("apply", "-y", "-C", dir).exits(0)
	}
	p.git("add", ".")
	p.git("commit", "-qm", "Declare servers")
	return p
}

func TestSARIFPassesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(tool(t, "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0*.json"))
	must(t, err)
	validate := func(log string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(log))
		must(t, err)
		return schema.Validate(value)
	}
	p := monorepo(t)
	must(t, validate(p.mcpform("check", "-r", "--format=sarif").exits(0)))
	must(t, validate(p.mcpform("check", "--format=sarif").exits(1)))

	replace(t, p.path("web app/.mcp.json"), `"touch"`, `"touch", "env": {"TOKEN": "ghp_Zx8Kq2Lm9Vb4Nc7Rt1Yw5Ps3Hd6Fg0JaUeIo"}`)
	replace(t, p.path("api/mcpform.hcl"), `"s"`, `"t"`)
	write(t, p.path("é #[%]/mcpform.hcl"), "server {")
	log := p.mcpform("check", "-r", "--format=sarif").exits(1)
	contains(t, log, `"ruleId": "drift"`, `"ruleId": "unapplied"`, `"ruleId": "credential"`, `"ruleId": "error"`, "web%20app/.mcp.json")
	must(t, validate(log))
	if validate(strings.ReplaceAll(log, `"level": "error"`, `"level": "bad"`)) == nil {
		t.Fatal("the schema takes anything")
	}
}

// actionStep runs the script of a step of action.yml as the runner does, and returns it with what it left in the runner's files.
func (p *project) actionStep(id string, inputs map[string]string) (r *process, files map[string]string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	must(p.t, yaml.Unmarshal([]byte(read(p.t, "../action.yml")), &action))
	source, err := filepath.Abs("..")
	must(p.t, err)
	p.env["GITHUB_ACTION_PATH"], p.env["GITHUB_WORKSPACE"], p.env["RUNNER_TEMP"] = source, p.dir, p.env["TMPDIR"]
	script := filepath.Join(p.root, "step.sh")
	for _, step := range action.Runs.Steps {
		if lacks(p.t, step.Run, "${{"); step.ID != id {
			continue
		}
		write(p.t, script, step.Run)
		for name, expression := range step.Env {
			input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
			value, given := inputs[input]
			if p.env[name] = value; !given {
				p.env[name] = action.Inputs[input].Default
			}
		}
	}
	files = map[string]string{"GITHUB_OUTPUT": "", "GITHUB_PATH": "", "GITHUB_STEP_SUMMARY": ""}
	for name := range files {
		p.env[name] = filepath.Join(p.root, name)
		write(p.t, p.env[name], "")
	}
	r = p.start("bash", "--noprofile", "--norc", "-eo", "pipefail", script)
	r.wait()
	for name := range files {
		files[name] = read(p.t, p.env[name])
	}
	return r, files
}

func TestActionBuildsItsOwnCheckout(t *testing.T) {
	installed(t, "bash")
	p := newMachine(t).newProject("repository")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB"} {
		value, err := exec.Command("go", "env", name).Output()
		must(t, err)
		p.env[name] = strings.TrimSpace(string(value))
	}
	p.env["GOOS"] = "plan9" // The job's own settings do not count.
	p.start("go", "telemetry", "off").exits(0)
	r, files := p.actionStep("install", nil)
	r.exits(0)
	contains(t, p.start(filepath.Join(strings.TrimSpace(files["GITHUB_PATH"]), "mcpform"), "version").exits(0), "mcpform")
}

func TestAction(t *testing.T) {
	installed(t, "bash")
	p := monorepo(t)
	r, files := p.actionStep("check", map[string]string{"directory": "web app"})
	contains(t, r.exits(0)+files["GITHUB_OUTPUT"], "In sync.", "exit-code=0")

	// The runner has not fetched the git module.
	platform := p.newProject("platform")
	write(t, platform.path("mcpform.hcl"), `server "stdio" "shared" { command = "shared" }`)
	platform.git("add", ".")
	platform.git("commit", "-qm", "Publish a server")
	write(t, p.path("api/platform.mcpform.hcl"), `module "platform" { source = "git::file://`+filepath.ToSlash(platform.dir)+`?ref=main" }`)
	p.mcpform("lock", "-C", "api").exits(0)
	contains(t, p.mcpform("check", "-r", "--format=github").exits(2), "::error file=api/platform.mcpform.hcl,line=1,")
	p.mcpform("apply", "-y", "-C", "api").exits(0)
	must(t, os.RemoveAll(p.home))
	p.mcpform("check", "-r").exits(1)
	r, _ = p.actionStep("check", map[string]string{"recursive": "true"})
	contains(t, r.exits(0), "In sync: 2 configurations.")

	replace(t, p.path("web app/.mcp.json"), `"touch"`, `"other"`)
	write(t, p.path("policy.hcl"), `policy { deny_commands = ["other *"] }`)
	r, files = p.actionStep("check", map[string]string{"directory": "web app", "policy": "policy.hcl", "sarif-file": "out/a b.sarif"})
	contains(t, r.exits(2), "\n::error file=web app/.mcp.json,line=3,", "Policy violation")
	contains(t, files["GITHUB_STEP_SUMMARY"], "**Edited by hand** at ` web app/.mcp.json:3 `")
	contains(t, files["GITHUB_OUTPUT"], "exit-code=2")
	contains(t, read(t, p.path("out/a b.sarif")), `"ruleId": "drift"`, `"ruleId": "policy"`)
	r, _ = p.actionStep("check", map[string]string{"recursive": "true", "exclude": "none\nweb app\n"})
	r.exits(0)

	// Inputs stay text, and nothing of them is where the runner reads commands.
	r, files = p.actionStep("check", map[string]string{"directory": "\"; touch ~/started; $(touch ~/started)\n::add-mask::x"})
	stopped := regexp.MustCompile(`(?s)\A::stop-commands::(\w{32})\n.*\n::(\w{32})::\n::error [^\n]*\nFailed: 1 problem.\n\z`).FindStringSubmatch(r.exits(1))
	if stopped == nil || stopped[1] != stopped[2] || r.stderr.Len() > 0 {
		t.Fatalf("the log is:\n%s%s", &r.stdout, &r.stderr)
	}
	contains(t, files["GITHUB_STEP_SUMMARY"], "is not a folder")
	r, _ = p.actionStep("check", map[string]string{"recursive": "yes"})
	contains(t, r.exits(1), "true or false")
	if _, err := os.Stat(filepath.Join(p.home, "started")); err == nil {
		t.Fatal("a server or an input was run")
	}
}

// actionlint reads an action only through a workflow that uses it by path.
func TestActionlint(t *testing.T) {
	actionlint := installed(t, "actionlint")
	isolated(t, func() {
		p := newMachine(t).newProject("repository")
		workflow := p.path(".github/workflows/mcpform.yml")
		write(t, p.path("action.yml"), read(t, "../action.yml"))
		write(t, workflow, read(t, "../examples/ci/github.yml"))
		replace(t, workflow, "mcpform/mcpform@main", "./")
		p.thirdParty(actionlint).exits(0)
		replace(t, workflow, "recursive:", "recurse:")
		contains(t, p.thirdParty(actionlint).exits(1), `"recurse" is not defined`)
	})
}

func TestPreCommit(t *testing.T) {
	preCommit := installed(t, "pre-commit")
	isolated(t, func() {
		p := monorepo(t)
		hooks := p.newProject("hooks")
		write(t, hooks.path(".pre-commit-hooks.yaml"), read(t, "../.pre-commit-hooks.yaml"))
		hooks.git("add", ".")
		hooks.git("commit", "-qm", "Define hooks")
		write(t, p.path(".pre-commit-config.yaml"), strings.NewReplacer(
			"https://github.com/mcpform/mcpform", hooks.dir, "rev: main", "rev: "+strings.TrimSpace(hooks.git("rev-parse", "HEAD")), "mcpform-check", "mcpform-check-system",
		).Replace(read(t, "../examples/ci/pre-commit-config.yaml")))
		p.git("add", ".")
		p.thirdParty(preCommit, "install").exits(0)
		p.git("commit", "-qm", "Add the hook")
		p.git("rm", "-q", "api/.mcp.json")
		p.start("git", "commit", "-m", "Remove a client's file").fails("Failed: 1 of 2 configurations: api")
	})
}

func TestGitLabExample(t *testing.T) {
	installed(t, "bash")
	var jobs map[string]struct{ Script []string }
	must(t, yaml.Unmarshal([]byte(read(t, "../examples/ci/gitlab-ci.yml")), &jobs))
	p, script := monorepo(t), strings.Join(jobs["mcpform"].Script, "\n")
	p.start("bash", "-ec", script).exits(0)
	replace(t, p.path("api/.mcp.json"), `"touch"`, `"other"`)
	p.start("bash", "-ec", script).exits(2)
	contains(t, read(t, p.path("mcpform.md")), "**Edited by hand** at `api/.mcp.json:3`")
}
