package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Way is one way to have an entry's server: a package, an image or a remote.
type Way struct {
	// Name is its kind, with a number if the entry has several of that.
	Name string `json:"name"`
	// Subject is the package, image or URL as the catalog writes it, and Runs what would be started or reached.
	Subject string   `json:"subject"`
	Runs    string   `json:"runs,omitempty"`
	Inputs  []*Input `json:"inputs"`
	// Notes says what a block does differently from the entry, and Obstacle why there can be none.
	Notes    []string `json:"notes,omitempty"`
	Obstacle string   `json:"obstacle,omitempty"`

	build func(*filler) *schema.Launch
}

// Limits on what an entry can have mcpform work through.
const (
	maxEntrySize = 1_000_000
	maxInputs    = 500
)

// Ways returns the ways to have the server, in the catalog's order.
func (e *Entry) Ways() []*Way {
	ways := []*Way{}
	if len(e.source) > maxEntrySize {
		return append(ways, &Way{Name: e.Format, Inputs: []*Input{}, Obstacle: "the entry is larger than the limit of 1 MB"})
	}
	if e.Format == Docker {
		ways = append(ways, dockerWay(e.ID, e.Object()))
	} else {
		ways = append(ways, registryWays(e.Object())...)
	}
	seen := map[string]int{}
	for _, w := range ways {
		if seen[w.Name]++; seen[w.Name] > 1 {
			w.Name = fmt.Sprintf("%s-%d", w.Name, seen[w.Name])
		}
		w.Inputs = []*Input{}
		f := &filler{way: w, trial: true}
		if launch := f.run(); f.obstacle == "" {
			w.Runs = describe(launch)
		}
		w.Notes, w.Obstacle = f.notes, f.obstacle
	}
	return ways
}

// Choose returns the way with a name, or without one the first that can be written as a block.
func (e *Entry) Choose(name string) (*Way, diag.List) {
	var diags diag.List
	ways := e.Ways()
	var names, obstacles []string
	for _, w := range ways {
		if names = append(names, w.Name); name != "" && name != w.Name {
			continue
		} else if w.Obstacle != "" {
			obstacles = append(obstacles, fmt.Sprintf("%s: %s.", w.Name, w.Obstacle))
			continue
		}
		if obstacles != nil {
			diags.Warn(diag.Position{}, fmt.Sprintf("%s is added by way of %s", e.ID, w.Name), lines(obstacles))
		}
		return w, diags
	}
	switch {
	case len(ways) == 0:
		diags.Fail(diag.Position{}, e.ID+" has no package and no remote, so there is nothing to add", "See its publisher's instructions. "+oneLine(e.Website()))
	case obstacles == nil:
		diags.Fail(diag.Position{}, fmt.Sprintf("%s has no package or remote %q", e.ID, name), oneLine(diag.Suggest(name, names)))
	default:
		diags.Fail(diag.Position{}, e.ID+" cannot be written as a block", lines(obstacles))
	}
	return nil, diags
}

// Name returns what the server is called unless the user says.
func (e *Entry) Name() string {
	owner, name, found := strings.Cut(e.ID, "/")
	if !found {
		name = owner
	} else if slices.Contains([]string{"mcp", "server", "mcp-server"}, strings.ToLower(name)) {
		name = owner[strings.LastIndex(owner, ".")+1:]
	}
	return config.Label(name)
}

// Launch fills the way's inputs in. It returns what has to be said of the result.
func (w *Way) Launch(a Answers) (*schema.Launch, []string, error) {
	f := &filler{way: w, Answers: a}
	launch := f.run()
	if f.obstacle != "" {
		f.problems.Fail(diag.Position{}, "the entry cannot be written as a block: "+f.obstacle, "")
	}
	if f.missing != nil {
		f.problems.Add(missing(f.missing))
	}
	return launch, f.notes, f.problems.Sorted().Err()
}

func (f *filler) run() *schema.Launch {
	launch := f.way.build(f)
	if f.obstacle != "" {
		return nil
	}
	contained := cmp.Or(launch.Contained(), launch)
	for _, text := range launch.Texts() {
		if written := text.Fill("x"); strings.ContainsRune(written, 0) || !norm.NFC.IsNormalString(written) {
			f.refuse("it has a null character, or an accent that is a separate character, which HCL would change")
		}
	}
	arguments := slices.Clone(contained.Args)
	for _, setting := range contained.GetContainer().GetSettings() {
		arguments = append(arguments, setting.Value)
	}
	for _, segment := range schema.Join(arguments...).Segments {
		if key := f.secrets[segment]; key != "" && !f.SecretArgs {
			f.exposed = append(f.exposed, key)
			f.note("It takes the secret %s as an argument, so adding it needs --secret-args.", key)
			f.problems.Add(diag.New(fmt.Sprintf("the entry puts the secret %s in the server's arguments, where every user of the machine can see it", key),
				"See with mcpform show whether a variable can carry it. To go ahead all the same, pass --secret-args."))
		}
	}
	return launch
}

// describe writes a launch on one line.
func describe(l *schema.Launch) string {
	var parts []string
	add := func(prefix string, texts ...*schema.Text) {
		for _, text := range texts {
			if text != nil {
				parts = append(parts, prefix+outline(text))
			}
		}
	}
	if add("", l.Url, l.Command); l.Container != nil {
		for _, s := range l.Container.Settings {
			add(flagOf(s), s.Value)
		}
		parts = append(parts, l.Container.Image)
	}
	add("", l.Args...)
	return strings.Join(parts, " ")
}

func flagOf(s *schema.Setting) string {
	return "--" + schema.SettingKinds[schema.SettingIndex(s.Name)].Flag + "="
}

// outline writes a text with its references as <NAME>.
func outline(text *schema.Text) string {
	var b strings.Builder
	for _, s := range text.GetSegments() {
		if s.Kind == schema.Kind_LITERAL {
			b.WriteString(s.Value)
		} else {
			b.WriteString("<" + s.Value + ">")
		}
	}
	return b.String()
}

func missing(inputs []*Input) error {
	var keys, details []string
	for _, in := range inputs {
		keys, details = append(keys, in.Key), append(details, strings.TrimSpace(fmt.Sprintf("--set %s=…  %s", in.Key, in.About())))
	}
	return diag.New("the entry needs a value for "+strings.Join(keys, ", "), lines(details)+"\nOn a terminal, mcpform asks for them.")
}

// oneLine keeps a catalog's text from passing for lines of mcpform's own.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func lines(texts []string) string {
	var b strings.Builder
	for _, text := range texts {
		b.WriteString("\n" + strings.NewReplacer("\n", " ", "\r", " ").Replace(text))
	}
	return strings.TrimPrefix(b.String(), "\n")
}
