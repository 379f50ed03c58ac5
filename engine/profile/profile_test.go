package profile

import (
	"slices"
	"testing"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func TestMounts(t *testing.T) {
	config, _ := document.Decode(`{"one": "/a", "many": ["/b", "/c"]}`)
	for template, want := range map[string][]string{
		"/var/run/docker.sock:/sock":     {"/var/run/docker.sock:/sock"},
		"{{s.one}}:/data:rw":             {"/a:/data:rw"},
		"{{s.many|volume|into}}":         {"/b:/b", "/c:/c"},
		"{{s.many|last|mount_as:/data}}": {"/c:/data"},
		"{{s.unset|or:/tmp}}:/data":      {"/tmp:/data"},
		"{{s.unset}}:/data":              nil,
		"{{s.unset|or:[]|volume|into}}":  nil,
	} {
		server := &schema.ProfileServer{Name: "s", Config: ValueOf("", config).Block}
		Attach(server, document.Object{{Key: "volumes", Value: []any{template}}})
		if got := Mounts(server); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", template, got, want)
		}
	}
}

// FuzzDecode checks that a profile which can be pinned is written back as the same.
func FuzzDecode(f *testing.F) {
	f.Add(`{"version":1,"id":"a","servers":[{"config":{"k":["/x"],"n":{"m":1.5}},"tools":["t"],"snapshot":{"server":{"name":"s","image":"i",
		"env":[{"name":"A","value":""}],"volumes":["{{s.k|volume|into}}"],"config":[{"properties":{"k":{"type":"array"}},"required":["k"]}]}}}]}`)
	f.Add(`{"version":1,"id":"a","servers":[{"snapshot":{"server":{"name":"r","remote":{"url":"https://x"},"oauth":{"providers":[{"provider":"p"}]}}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Decode(text)
		if err != nil || p.Unpinned() != nil {
			return
		}
		_ = Check(p, func(string, string) diag.Position { return diag.Position{} })
		for _, server := range p.Servers {
			Mounts(server)
		}
		if again, err := Decode(Encode(p, text)); err != nil || !Same(p, again) {
			t.Fatalf("%s is written as %s (%v)", text, Encode(p, text), err)
		}
	})
}
