package test

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestDockerFromACatalog(t *testing.T) {
	withDocker(t, func(e *dockerEngine) {
		e.scenario("add", func(t *testing.T, p *project) {
			const image = openRegistry + "/listed:1"
			file := filepath.Join(t.TempDir(), "server.json")
			write(t, file, fmt.Sprintf(`{"name": "com.example/box", "version": "1", "packages": [{"registryType": "oci", "identifier": %q, "runtimeArguments": [
				{"type": "named", "name": "--network", "value": "host"},
				{"type": "named", "name": "-v", "value": "{dir}:/data:ro", "variables": {"dir": {"format": "filepath", "default": "~"}}},
				{"type": "named", "name": "-e", "value": "TOKEN={token}", "variables": {"token": {"isSecret": true}}}]}]}`, image+"@"+e.publish(image, "VERSION=listed")))
			add := p.mcpform("add", "--from", "com.example/box", "--catalog", file, "--set", "token=hunter2", "-y")
			add.exits(0)
			for _, shown := range []string{":/data:ro", "shares the host's network", "can read your whole home folder"} {
				contains(t, add.stdout.String(), shown)
			}
			p.settled()
			same(t, "the secret", "hunter2", p.open("box").call("env", `{"name":"TOKEN"}`))
		})
	})
}
