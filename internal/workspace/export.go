package workspace

import (
	"cmp"
	"strings"

	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/schema"
)

// Export returns the configuration's files by name, with mask.Hidden in the place of whatever may be a secret.
func (w *Workspace) Export() (map[string]string, error) {
	if !w.found {
		return map[string]string{}, nil
	}
	// Evaluating shows the secrets that the source alone does not, as those that a module is given. A mistake is no reason to stop.
	_, desired, err := w.load(Request{}, true)
	if desired == nil {
		return nil, err
	}
	for _, server := range desired.All() {
		w.learnCredentials(cmp.Or(server.Launch, &schema.Launch{}))
	}
	for _, held := range w.heldSecrets() {
		w.engine.Masker.Secret(held.Value)
	}
	return config.Export(w.engine.ConfigOptions())
}

// learnCredentials has the masker hide a launch's literal credentials wherever they turn up.
func (w *Workspace) learnCredentials(launch *schema.Launch) {
	learn := func(name string, text *schema.Text) string {
		value, plain := text.Plain()
		if plain {
			for _, credential := range w.engine.Masker.Credentials(mask.Text{Name: name, Value: value}) {
				w.engine.Masker.Secret(credential)
			}
		}
		return value
	}
	for _, texts := range []map[string]*schema.Text{launch.Env, launch.Headers, {"url": launch.Url}} {
		for name, text := range texts {
			learn(name, text)
		}
	}
	flag := ""
	for _, text := range launch.Args {
		if flag = learn(flag, text); !strings.HasPrefix(flag, "-") || strings.Contains(flag, "=") {
			flag = ""
		}
	}
}
