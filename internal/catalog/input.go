package catalog

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// Input is a value that an entry leaves to its user.
type Input struct {
	Key         string `json:"key"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required"`
	Secret      bool   `json:"secret"`
	// Skippable says that the catalog does not tell whether it is needed, so that an empty value does.
	Skippable bool     `json:"skippable,omitempty"`
	Repeated  bool     `json:"repeated,omitempty"`
	Default   []string `json:"default,omitempty"`
	Choices   []string `json:"choices,omitempty"`
	// Format is "number", "boolean", "filepath", or "" for any text.
	Format string `json:"format,omitempty"`

	alias string // Docker's own name for it
}

// About says on one line what is known of the input.
func (in *Input) About() string {
	var facts []string
	fact := func(is bool, text string) {
		if is {
			facts = append(facts, text)
		}
	}
	fact(in.Secret, "secret")
	fact(in.Skippable, "may be empty")
	fact(in.Repeated, "may be repeated")
	fact(in.Format != "", in.Format)
	fact(in.Choices != nil, "one of "+strings.Join(in.Choices, " | "))
	fact(in.Default != nil, "default "+strings.Join(in.Default, ", "))
	if facts == nil {
		return oneLine(in.Description)
	}
	return oneLine("(" + strings.Join(facts, "; ") + ") " + in.Description)
}

// Check says what is wrong with a value, without quoting it.
func (in *Input) Check(value string) error {
	_, notNumber := strconv.ParseFloat(value, 64)
	switch {
	case in.Choices != nil && !slices.Contains(in.Choices, value):
		return fmt.Errorf("%s has to be one of %s", in.Key, strings.Join(in.Choices, ", "))
	case in.Format == "number" && notNumber != nil:
		return fmt.Errorf("%s has to be a number", in.Key)
	case in.Format == "boolean" && value != "true" && value != "false":
		return fmt.Errorf("%s has to be true or false", in.Key)
	}
	return nil
}

// Input returns the input with a key, or nil.
func (w *Way) Input(key string) *Input {
	if i := slices.IndexFunc(w.Inputs, func(in *Input) bool { return in.Key == key || in.alias == key && key != "" }); i >= 0 {
		return w.Inputs[i]
	}
	return nil
}

// Answers is what the user says to an entry.
type Answers struct {
	// Values holds the inputs by key. An empty list leaves one out. A secret's value is a reference.
	Values map[string][]*schema.Text
	// SecretArgs lets secrets into the server's arguments.
	SecretArgs bool
}

// filler makes a launch of a way. A trial, which has no answers, finds out what the inputs are.
type filler struct {
	Answers
	way   *Way
	trial bool
	// contained says that paths are for a container, which has a current folder of its own.
	contained bool

	// secrets holds the references that stand for secret inputs, with their keys.
	secrets  map[*schema.Segment]string
	size     int // of the values so far, and something for each
	missing  []*Input
	exposed  []string // the keys of secrets in the arguments
	notes    []string
	obstacle string
	problems diag.List
}

func (f *filler) refuse(format string, args ...any) *schema.Launch {
	f.obstacle = cmp.Or(f.obstacle, fmt.Sprintf(format, args...))
	return nil
}

func (f *filler) note(format string, args ...any) {
	if note := oneLine(fmt.Sprintf(format, args...)); !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

// declare returns the way's input for one place that uses it. Where places differ, it is secret if any says so.
func (f *filler) declare(use Input) *Input {
	use.Key = strings.ReplaceAll(cmp.Or(use.Key, "value"), "=", "_")
	in := f.way.Input(use.Key)
	if in == nil {
		if in = &use; len(f.way.Inputs) == maxInputs {
			f.refuse("it has more than the limit of %d inputs", maxInputs)
		} else {
			f.way.Inputs = append(f.way.Inputs, in)
		}
	}
	if in.Required, in.Secret = in.Required || use.Required, in.Secret || use.Secret; in.Secret {
		in.Default = nil // It would be an example, or somebody else's.
	}
	return in
}

// given reports whether the user has a value for a key.
func (f *filler) given(key string) bool { return len(f.Values[key]) > 0 }

// values returns those of an input: the user's, or the default. A required one that has neither is noted as missing,
// and gets a stand-in.
func (f *filler) values(use Input) []*schema.Text {
	in := f.declare(use)
	values, answered := f.Values[in.Key]
	if !answered && !in.Secret {
		for _, value := range use.Default {
			values = append(values, schema.Literal(value))
		}
	}
	if len(values) == 0 && use.Required && (!answered || !in.Skippable) {
		if values = []*schema.Text{schema.Reference(schema.Kind_ENV, in.Key)}; !slices.Contains(f.missing, in) {
			f.missing = append(f.missing, in)
		}
	}
	values = slices.Clone(values)
	for i, value := range values {
		if f.size += 500 + len(value.Fill("")); f.size > maxEntrySize {
			f.refuse("its templates expand past the limit of 1 MB")
			return nil
		}
		for _, segment := range value.Segments {
			if f.secrets == nil {
				f.secrets = map[*schema.Segment]string{}
			}
			if in.Secret {
				f.secrets[segment] = in.Key
			}
		}
		if f.contained && use.Format == "filepath" {
			values[i] = anchored(value)
		}
	}
	return values
}

// anchored makes a relative path start at the project, and ~ at the home folder.
func anchored(text *schema.Text) *schema.Text {
	written, plain := text.Plain()
	if !plain || path.IsAbs(written) || filepath.IsAbs(written) {
		return text
	}
	base, written := "project", filepath.ToSlash(written)
	if strings.HasPrefix(written+"/", "~/") {
		base, written = "home", "."+written[1:]
	}
	if written = path.Clean(written); written == "." {
		return schema.Reference(schema.Kind_PATH, base)
	}
	return schema.Join(schema.Reference(schema.Kind_PATH, base), schema.Literal("/"+written))
}
