package engine

import (
	"path/filepath"
	"strings"

	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/schema"
)

// risks says how a launch's container reaches further than one usually does.
func (e *Engine) risks(launch *schema.Launch) (risks []string) {
	c := launch.GetContainer()
	if c.Word("network.mode") == "host" {
		risks = append(risks, "shares the host's network")
	}
	if added := c.Words("cap_add"); added != nil {
		risks = append(risks, "gets the capabilities "+strings.Join(added, ", "))
	}
	for _, port := range c.Words("network.ports") {
		if !strings.HasPrefix(port, "127.") && !strings.HasPrefix(port, "[::1]") {
			risks = append(risks, "publishes "+port+" beyond this machine")
		}
	}
	for _, text := range c.Values("mounts") {
		if risk := e.mountRisk(text); risk != "" {
			risks = append(risks, risk)
		}
	}
	return risks
}

func (e *Engine) mountRisk(text *schema.Text) string {
	const unknown = "\x00"
	m, _ := schema.ParseMount(e.realPaths(text).Fill("/" + unknown))
	if n := len(m.Source); e.OS == "windows" && n > 2 && m.Source[n-2] == ':' {
		m.Source = m.Source[:n-2] // A gateway mounts a path at itself, so the target has a drive too.
	}
	access := map[bool]string{true: "can write", false: "can read"}[m.Writable]
	if m.IsVolume() {
		return ""
	} else if strings.Contains(m.Source, unknown) {
		return access + " a path that a variable chooses, which may be the Docker socket or your home folder"
	}
	// A link in the repository can lead anywhere.
	source, home := disk.Resolve(filepath.Clean(m.Source)), disk.Resolve(e.Home)
	holds := func(path string) bool { _, ok := disk.Within(source, disk.Resolve(path)); return ok }
	_, inHome := disk.Within(home, source)
	_, inProject := disk.Within(e.Checkout.Root, source)
	switch name := filepath.Base(source); {
	case name == "docker.sock" || name == "podman.sock" || name == "docker_engine" || holds("/var/run/docker.sock"):
		return "mounts the Docker socket, which gives it this whole machine"
	case holds(home):
		return access + " your whole home folder"
	case inHome && (!inProject || e.Checkout.Root == home || e.Global) && !text.Sensitive():
		return access + " " + e.Masker.Message(e.Display(m.Source)) + " in your home folder"
	}
	return ""
}
