package test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// hunt drives mcpform on a machine that is full of marker secrets, and looks for them in all that comes out.
type hunt struct {
	*project
	t *testing.T
	// markers are by the name of their place.
	markers map[string]*marker
	// starts holds the spellings of all markers by their first two bytes, so that a text is read once.
	starts *[256][256][]spelling
	// words are what $NAME stands for, in commands, requests and files.
	words map[string]string
	// extra are flags that each command gets if it takes them.
	extra []string
	// driven holds the commands and routes that have been used, read the stamp of each file that was searched.
	driven map[string]bool
	read   map[string]string
	// report is told of each leak, once.
	report   func(format string, args ...any)
	reported map[string]bool
}

// marker is the secret of one place.
type marker struct {
	// homes are parts of the paths of the files that may hold it.
	homes []string
}

// spelling is a text that gives the marker of a place away.
type spelling struct{ place, text string }

func newHunt(t *testing.T, p *project) *hunt {
	return &hunt{
		project: p, t: t, markers: map[string]*marker{}, words: map[string]string{}, starts: new([256][256][]spelling),
		driven: map[string]bool{}, read: map[string]string{}, report: t.Errorf, reported: map[string]bool{},
	}
}

// mark makes $place a secret that only some files may hold. It has no shape by which it could be guessed. Its
// core is letters, which no escape for a URL, JSON, HCL or HTML changes; its tail is there to be escaped.
func (h *hunt) mark(place, tail string, homes ...string) {
	core := "zq" + place + "qz"
	texts := []string{core, strings.ToUpper(core), hex.EncodeToString([]byte(core))}
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), core...))
			texts = append(texts, encoded[(offset*8+5)/6:(offset+len(core))*8/6])
		}
	}
	for _, text := range slices.Compact(texts) {
		h.starts[text[0]][text[1]] = append(h.starts[text[0]][text[1]], spelling{place, text})
	}
	h.markers[place], h.words[place] = &marker{homes}, core+tail
}

// expand fills in each $NAME that the hunt knows.
func (h *hunt) expand(text string) string {
	return regexp.MustCompile(`\$\w+`).ReplaceAllStringFunc(text, func(word string) string {
		if value, known := h.words[word[1:]]; known {
			return value
		}
		return word
	})
}

// locate returns the path of a file of the project, or with ~/ of the home.
func (h *hunt) locate(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return filepath.Join(h.home, rest)
	}
	return h.path(name)
}

// plant writes a file as its user would, which may then hold the markers that it has.
func (h *hunt) plant(name, content string) {
	content = h.expand(content)
	for place := range h.found(content) {
		h.markers[place].homes = append(h.markers[place].homes, h.locate(name))
	}
	write(h.t, h.locate(name), content)
}

// found returns the places whose markers are in a text, each with an offset at which it stands.
func (h *hunt) found(text string) map[string]int {
	places := map[string]int{}
	for i := range len(text) - 1 {
		for _, s := range h.starts[text[i]][text[i+1]] {
			if strings.HasPrefix(text[i:], s.text) {
				places[s.place] = i
			}
		}
	}
	return places
}

// search reports the markers in an output, or in the file at a path.
func (h *hunt) search(what, path, text string) {
	found := h.found(text)
	places := slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(place string) bool {
		return slices.ContainsFunc(h.markers[place].homes, func(home string) bool { return path != "" && strings.Contains(path, home) })
	})
	if key := fmt.Sprint(places, path); len(places) > 0 && (path == "" || !h.reported[key]) {
		h.reported[key] = true
		at := found[places[0]]
		h.report("%s has %v: %q", strings.TrimSpace(what+" "+path), places, text[max(0, at-100):min(len(text), at+50)])
	}
}

// searchFiles searches the name and content of each file of the machine that has changed. Others must not be able to
// read one in the state folder that holds a marker.
func (h *hunt) searchFiles(after string) {
	_ = filepath.WalkDir(h.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // What runs in the background removes files.
		}
		info, err := entry.Info()
		if err != nil || h.read[path] == fmt.Sprint(info.ModTime(), info.Size()) {
			return nil //nolint:nilerr // As above.
		}
		h.read[path] = fmt.Sprint(info.ModTime(), info.Size())
		data, _ := os.ReadFile(path)
		h.search("after "+after+", the file", path, path+"\n"+string(data))
		if strings.HasPrefix(path, h.state("")) && info.Mode().Perm()&0o077 != 0 && len(h.found(string(data))) > 0 {
			h.report("after %s, %s holds a secret, and has the mode %v", after, path, info.Mode())
		}
		return nil
	})
}

// helps holds the help of each command, by its words, as the binary's own help leads to them.
var helps = sync.OnceValues(func() (map[string]string, error) {
	program, err := binary()
	all, listed := map[string]string{}, regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	for queue := []string{""}; len(queue) > 0 && err == nil; queue = queue[1:] {
		var help []byte
		help, err = exec.Command(program, append(strings.Fields(queue[0]), "--help")...).Output()
		all[queue[0]] = string(help)
		_, usage, _ := strings.Cut(string(help), "Usage:")
		for _, match := range listed.FindAllStringSubmatch(usage, -1) {
			if match[1] != "mcpform" {
				queue = append(queue, strings.TrimSpace(queue[0]+" "+match[1]))
			}
		}
	}
	return all, err
})

// argv turns a line into arguments, with the extra flags that its command takes, and notes the command.
func (h *hunt) argv(line string) []string {
	all, err := helps()
	must(h.t, err)
	words, n := strings.Fields(line), 1
	if len(words) > 1 && all[words[0]+" "+words[1]] != "" {
		n = 2
	}
	name := strings.Join(words[:n], " ")
	h.driven[name] = true
	args := slices.Clone(words[:n])
	for _, flag := range h.extra {
		if key, _, _ := strings.Cut(flag, "="); strings.Contains(all[name], " "+key+" ") && (key != "--json" || !strings.Contains(line, "--format") && !strings.Contains(line, "--diff")) {
			args = append(args, flag)
		}
	}
	args = append(args, words[n:]...)
	for i, arg := range args {
		args[i] = h.expand(arg)
	}
	return args
}

// try runs a command, with what follows " < " as its input, and searches its standard error and the files.
func (h *hunt) try(line string) (stdout, stderr string, code int) {
	program, err := binary()
	must(h.t, err)
	line, input, _ := strings.Cut(line, " < ")
	var out, said strings.Builder
	cmd := h.command(program, h.argv(line)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(h.expand(input)+"\n"), &out, &said
	_ = cmd.Run() // The exit code says enough.
	h.search("the standard error of "+line, "", said.String())
	h.searchFiles(line)
	return out.String(), said.String(), cmd.ProcessState.ExitCode()
}

// run runs lines of an exit code, or ? for any, and a command. It searches all, and returns the last output.
func (h *hunt) run(script string) (stdout string) {
	h.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		want, line, _ := strings.Cut(strings.TrimSpace(line), " ")
		out, said, code := h.try(line)
		if h.search("the output of "+line, "", out); want != "?" && want != fmt.Sprint(code) {
			h.t.Errorf("%s: exit code %d, want %s\n%.1000s%.1000s", line, code, want, out, said)
		}
		stdout = out
	}
	return stdout
}

// finish ends a command that was left running, and searches what it has printed.
func (h *hunt) finish(r *process) {
	_ = r.cmd.Process.Signal(os.Interrupt)
	r.wait()
	what := strings.Join(r.cmd.Args[1:3], " ")
	h.search("the output of "+what, "", r.stdout.String()+r.stderr.String())
	h.searchFiles(what)
}

// requireAll fails unless each of some commands or routes has been driven.
func (h *hunt) requireAll(names []string) {
	h.t.Helper()
	if missed := slices.DeleteFunc(names, func(name string) bool { return h.driven[name] }); len(missed) > 0 {
		slices.Sort(missed)
		h.t.Errorf("not searched for secrets: %q. Add each to this test.", missed)
	}
}
