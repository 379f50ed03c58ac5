package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var manualDir = flag.String("manual", "", "keep the man pages and the shell completions in this folder")

// TestManual writes the man pages and the completions that a release ships. It is a test because only
// a test can reach the commands without becoming part of the program.
func TestManual(t *testing.T) {
	dir := *manualDir
	if dir == "" {
		dir = t.TempDir()
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	for _, folder := range []string{man, completions} {
		check(os.RemoveAll(folder))
		check(os.MkdirAll(folder, 0o755))
	}
	root := (&app{}).root("")
	for _, c := range family(root) {
		check(os.WriteFile(filepath.Join(man, pageName(c)+".1"), []byte(manPage(c)), 0o644))
	}
	check(root.GenBashCompletionFileV2(filepath.Join(completions, "mcpform.bash"), true))
	check(root.GenZshCompletionFile(filepath.Join(completions, "_mcpform")))
	check(root.GenFishCompletionFile(filepath.Join(completions, "mcpform.fish"), true))
	check(root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "mcpform.ps1")))

	for page, phrase := range map[string]string{"mcpform.1": `.SS "mcpform secret set`, "mcpform-plan.1": `\-\-detailed\-exitcode`, "mcpform-secret-set.1": `\-\-chdir`} {
		text, err := os.ReadFile(filepath.Join(man, page))
		if check(err); !strings.Contains(string(text), phrase) {
			t.Errorf("%s lacks %s", page, phrase)
		}
	}
}

func TestHelpStaysTextInManPages(t *testing.T) {
	if got, want := roff(".env\n'a' \\n --x"), `\&.env`+"\n"+`\(aqa\(aq \en \-\-x`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// family returns a command and all those under it that --help shows.
func family(c *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{c}
	for _, sub := range c.Commands() {
		if !sub.Hidden {
			all = append(all, family(sub)...)
		}
	}
	return all
}

func pageName(c *cobra.Command) string { return strings.ReplaceAll(c.CommandPath(), " ", "-") }

// manPage describes a command and those under it, so that mcpform(1) is whole by itself.
func manPage(c *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" \"mcpform %s\"\n.nh\n.ad l\n", strings.ToUpper(pageName(c)), version)
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", pageName(c), roff(c.Short), roff(c.UseLine()))
	page.WriteString(manText(c) + ".SH OPTIONS\n" + manFlags(c.LocalFlags()) + manFlags(c.InheritedFlags()))
	page.WriteString(".SH EXAMPLES\n" + manVerbatim(c.Example))
	for i, sub := range family(c)[1:] {
		if i == 0 {
			page.WriteString(".SH COMMANDS\n")
		}
		fmt.Fprintf(&page, ".SS \"%s\"\n%s%s%s", roff(sub.UseLine()), manText(sub), manVerbatim(sub.Example), manFlags(sub.LocalFlags()))
	}
	if c.HasParent() {
		fmt.Fprintf(&page, ".SH SEE ALSO\n.BR %s (1)\n", pageName(c.Parent()))
	}
	return page.String()
}

// manText fills the paragraphs of a command's help, but for those that are laid out by hand.
func manText(c *cobra.Command) (text string) {
	if c.Long == "" {
		return roff(c.Short) + ".\n"
	}
	for paragraph := range strings.SplitSeq(c.Long, "\n\n") {
		if strings.Contains(paragraph, "  ") {
			text += manVerbatim(paragraph)
		} else {
			text += ".PP\n" + roff(paragraph) + "\n"
		}
	}
	return text
}

func manVerbatim(text string) string { return ".PP\n.nf\n" + roff(text) + "\n.fi\n" }

func manFlags(flags *pflag.FlagSet) (text string) {
	flags.VisitAll(func(f *pflag.Flag) {
		// A set of one flag is printed as --help prints it, with its default.
		one := pflag.NewFlagSet("", pflag.ContinueOnError)
		one.AddFlag(f)
		if name, usage, shown := strings.Cut(strings.TrimSpace(one.FlagUsages()), "  "); shown {
			text += fmt.Sprintf(".TP\n\\fB%s\\fR\n%s\n", roff(name), roff(strings.TrimSpace(usage)))
		}
	})
	return text
}

// roff escapes text, so that none of it is a request, and a command can be copied from the page.
func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.").Replace("\n" + text)[1:]
}
