package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// commands is a provider for tests that start no process.
type commands struct{}

func (commands) Program(string) string { return "" }

func (commands) Describe(name string) (*schema.Provider, error) {
	return &schema.Provider{Name: name, Attributes: []*schema.Attribute{{Name: "command"}}}, nil
}

func (commands) Render(servers []*schema.Server) (results []*schema.Result, _ error) {
	for _, s := range servers {
		results = append(results, &schema.Result{Launch: &schema.Launch{Command: s.Text("command")}})
	}
	return results, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func scratch(t *testing.T, files map[string]string) *Engine {
	home := disk.Resolve(t.TempDir())
	for name, text := range files {
		if err := disk.Write(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(home, "shop")
	return New(Options{Dir: dir, Start: dir, Home: home, User: func() string { return "test" }, State: filepath.Join(home, "state"), LookupEnv: func(string) (string, bool) { return "", false }})
}

func planned(e *Engine) *Plan {
	s := e.Survey(Selection{})
	return must(s.Plan(must(s.Load(config.Inputs{Providers: commands{}}))))
}

func TestWindowsSpellingsOfOneFolder(t *testing.T) {
	original := string(must(os.ReadFile("../testdata/samples/claude/windows-keys.claude.json")))
	for name, c := range map[string]struct {
		state   string
		written []string
		warns   bool
	}{
		"all three": {original, []string{"C:/Users/dev/src/shop", "c:/Users/dev/src/shop"}, true},
		"none yet":  {"{}", []string{"C:/Users/dev/src/shop"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			e := scratch(t, map[string]string{".claude.json": c.state, "shop/mcpform.hcl": "server \"stdio\" \"new\" {\n scope = \"local\"\n command = \"x\"\n}\n"})
			e.machine.OS, e.machine.Main = "windows", `c:\Users\dev\src\shop`
			p := planned(e)
			if warned := strings.Contains(p.Diagnostics.Error(), "another spelling"); warned != c.warns {
				t.Errorf("diagnostics: %v", p.Diagnostics)
			}
			must(p.Apply())
			var written []string
			after := must(document.Parse(document.JSON, must(os.ReadFile(filepath.Join(e.Home, ".claude.json"))))).Root.At("projects")
			for _, project := range after.Members() {
				if project.At("mcpServers", "new") != nil {
					written = append(written, project.Key)
				}
			}
			if strings.Join(written, " ") != strings.Join(c.written, " ") || c.warns && after.At(`C:\Users\dev\src\shop`, "mcpServers", "old") == nil {
				t.Errorf("written under %q: %s", written, document.Pretty(after.Value()))
			}
			if !planned(e).Empty() {
				t.Error("the next plan is not empty")
			}
		})
	}
}
