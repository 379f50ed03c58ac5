package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// guides are the pages whose blocks make one session, which TestDocsGuides runs.
var guides = []string{"docs/quickstart.md", "docs/team.md", "docs/debugging.md", "docs/providers.md", "docs/adding-a-client.md"}

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	name, prose string
	blocks      []block
}

type block struct {
	language, text string
	line           int
}

func readPage(t *testing.T, name string) page {
	data, err := os.ReadFile(filepath.Join(repoRoot, name))
	if err != nil {
		t.Fatal(err)
	}
	p, fenced := page{name: name}, false
	for i, line := range strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence:
			if fenced = !fenced; fenced {
				p.blocks = append(p.blocks, block{language: language, line: i + 1})
			}
		case fenced:
			p.blocks[len(p.blocks)-1].text += line + "\n"
		default:
			p.prose += line + "\n"
		}
	}
	return p
}

func allPages(t *testing.T) (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "web/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(repoRoot, pattern))
		for _, found := range paths {
			pages = append(pages, readPage(t, path.Join(path.Dir(pattern), filepath.Base(found))))
		}
	}
	return pages
}

var codeSpan = regexp.MustCompile("`[^`]+`")

// links returns a page's targets inside the repository, as paths from its root.
func (p page) links() (targets []string) {
	for _, m := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
		if m[1][0] == '#' {
			m[1] = path.Base(p.name) + m[1]
		}
		targets = append(targets, path.Join(path.Dir(p.name), m[1]))
	}
	return targets
}

// anchors returns the names that GitHub gives to a page's headings.
func (p page) anchors() (names []string) {
	dropped := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}

func TestDocsLinks(t *testing.T) {
	listed := readPage(t, "README.md").links()
	for _, p := range allPages(t) {
		if path.Dir(p.name) == "docs" && !slices.Contains(listed, p.name) {
			t.Errorf("README.md does not list %s", p.name)
		}
		for _, target := range p.links() {
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := os.Stat(filepath.Join(repoRoot, file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, file)
			} else if anchor != "" && !slices.Contains(readPage(t, file).anchors(), anchor) {
				t.Errorf("%s links to %s, which is no heading", p.name, target)
			}
		}
	}
}

func TestDocsQuoteTheSource(t *testing.T) {
	for _, p := range allPages(t) {
		for _, b := range p.blocks {
			if b.language == "go" && !slices.ContainsFunc(p.links(), func(target string) bool {
				return path.Ext(target) == ".go" && strings.Contains(readPage(t, target).prose, b.text)
			}) {
				t.Errorf("%s:%d: no file that the page links to has this code", p.name, b.line)
			}
		}
	}
}

// TestDocsHCL validates each block alone. One with overrides is the personal file of the block before it.
func TestDocsHCL(t *testing.T) {
	// The module that the docs fetch is examples/platform.
	const platform = `put $EXAMPLES/platform/mcpform.module.hcl $WORK/platform/mcp.git/servers/mcpform.module.hcl
cd $WORK/platform/mcp.git
exec git init --quiet
commit
exec git tag v1
exec git config --global url.file://$WORK/.insteadOf https://git.example.com/
cd $WORK/project
exec mcpform lock platform
`
	scripts := map[string]string{}
	for _, p := range allPages(t) {
		var before string
		for _, b := range p.blocks {
			if b.language != "hcl" || slices.Contains(guides, p.name) {
				continue
			}
			script := "exec mcpform validate\n-- project/mcpform.hcl --\n"
			if strings.HasPrefix(b.text, "override ") {
				script += before + "-- project/mcpform.local.hcl --\n"
			} else if before = b.text; strings.Contains(b.text, "git::") {
				script = platform + script
			}
			scripts[fmt.Sprint(path.Base(p.name), "-", b.line)] = script + b.text
		}
	}
	runScripts(t, scripts)
}

// TestDocsCommandLines parses the command lines of the docs, and so of the help's examples, which the reference holds.
func TestDocsCommandLines(t *testing.T) {
	seen := 0
	for _, p := range allPages(t) {
		check := func(line string, whole bool) {
			for _, args := range invocations(line) {
				if seen++; p.name == "CHANGELOG.md" {
					continue // It may name what is gone.
				}
				if err := parseLine(args, whole); err != nil {
					t.Errorf("%s: %s: %v", p.name, strings.TrimSpace(line), err)
				}
			}
		}
		for _, span := range codeSpan.FindAllString(p.prose, -1) {
			check(strings.Trim(span, "`"), false)
		}
		for _, b := range p.blocks {
			for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", " ")) {
				if b.language == "sh" || strings.HasPrefix(line, "$ ") || b.language == "text" && strings.HasPrefix(line, "  mcpform ") {
					check(strings.TrimPrefix(line, "$ "), true)
				}
			}
		}
	}
	if seen < 200 {
		t.Errorf("only %d command lines were found", seen)
	}
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\w\|\w|[^\s'"|&;<>()])+|[|&;<>()]`)

// invocations returns the arguments of each mcpform that a line of shell starts.
func invocations(line string) (all [][]string) {
	var words []string
	for _, word := range append(shellWord.FindAllString(line, -1), "#") {
		if !strings.ContainsAny(word[:1], "|&;<>()#") {
			if len(words) > 0 || !strings.Contains(word, "=") {
				words = append(words, strings.Trim(word, `'"`))
			}
			continue
		}
		if len(words) > 1 && words[0] == "mcpform" {
			all = append(all, words[1:])
		}
		if words = nil; word[0] == '#' {
			break
		}
	}
	return all
}

// parseLine says whether the commands would understand a line. One that is not whole, as in a sentence, may
// lack arguments and values, and have words that stand for them.
func parseLine(args []string, whole bool) error {
	root := (&app{}).root("")
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	command, rest, err := root.Find(terraformSpelling(root, args))
	if err != nil || command.DisableFlagParsing {
		return err
	}
	if command.InitDefaultHelpFlag(); whole {
		if err := command.ParseFlags(rest); err != nil {
			return err
		}
		return command.ValidateArgs(command.Flags().Args())
	}
	return parseMention(command, rest)
}

func parseMention(command *cobra.Command, rest []string) error {
	for i, word := range rest {
		rest[i] = strings.Trim(word, "[]")
	}
	if err := command.Flags().ParseAll(append(rest, "VALUE"), func(*pflag.Flag, string) error { return nil }); err != nil {
		return err
	}
	if words := command.Flags().Args(); command.HasSubCommands() && len(words) > 0 && regexp.MustCompile(`^[a-z-]+$`).MatchString(words[0]) {
		return noSubcommand(command, words)
	}
	return nil
}
