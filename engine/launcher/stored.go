package launcher

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/schema"
)

// stored is a spec as a file keeps it: the entry that would start it.
type stored struct {
	Args []string          `json:"args"`
	Env  map[string]string `json:"env,omitempty"`
	// Sensitive lists the server's variables whose values are.
	Sensitive []string `json:"sensitive,omitempty"`
	// Profile is no part of an entry.
	Profile *schema.Profile `json:"profile,omitempty"`
}

// MarshalJSON implements json.Marshaler. The result holds sensitive values in clear, but no secret's value.
func (s *Spec) MarshalJSON() ([]byte, error) {
	args, env := s.Encode()
	out := stored{Env: map[string]string{}, Profile: s.Launch.Profile}
	for _, arg := range args[1:] {
		out.Args = append(out.Args, arg.Fill(""))
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		out.Env[variable] = env[variable].Fill("")
		if name, ok := strings.CutPrefix(variable, EnvPrefix); ok && env[variable].Sensitive() {
			out.Sensitive = append(out.Sensitive, name)
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Spec) UnmarshalJSON(data []byte) error {
	var in stored
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	spec, err := Parse(in.Args, func(name string) (string, bool) { value, ok := in.Env[name]; return value, ok })
	if err != nil {
		return err
	}
	for _, name := range in.Sensitive {
		for _, segment := range spec.Launch.Env[name].GetSegments() {
			segment.Sensitive = true
		}
	}
	spec.Launch.Profile = in.Profile
	*s = *spec
	return nil
}
