package docker

import (
	"cmp"
	_ "crypto/sha256" // Digests are valid only for the hashes that are linked in.
	"fmt"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/distribution/reference"
	"github.com/docker/go-connections/nat"
	"github.com/docker/go-units"

	"github.com/mcpform/mcpform/schema"
)

func (r *renderer) image() {
	for _, image := range r.words("image") {
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			r.Add("image", "image is not the name of an image", `Write it as "NAME:TAG" or "REGISTRY/NAME@sha256:…", with the name in small letters.`)
		}
		r.container.Image = image
	}
}

func (r *renderer) program() {
	for _, attribute := range []string{"entrypoint", "user"} {
		if text := r.server.Text(attribute); text != nil {
			r.CheckWords(attribute, text)
			r.container.Add(attribute, text)
		}
	}
	r.take("cap_add", "cap_add holds something that is no capability", `Write it as "NET_BIND_SERVICE".`, func(word string) string {
		word = strings.TrimPrefix(strings.ToUpper(word), "CAP_")
		return when(consistsOf(word, "_"), word)
	})
	targets := map[string]bool{}
	for _, text := range r.server.List("mounts") {
		r.CheckWords("mounts", text)
		m, ok := schema.ParseMount(text.Fill("/\x00"))
		switch target := path.Clean(m.Target); {
		case !ok || target == "/" || m.IsVolume() && (len(m.Source) < 2 || !consistsOf(m.Source, "_.-")):
			r.Add("mounts", "a mount is not written as SOURCE:/TARGET", `Write "./data:/data" for a folder or "NAME:/data" for a volume, with ":rw" at the end if it may be written.`)
		case strings.Index(m.Source, "/\x00") > 0 && (schema.Mount{Source: strings.ReplaceAll(m.Source, "/\x00", "")}).IsVolume():
			r.Add("mounts", "a mount's source could be a volume or a folder", `A volume's name cannot hold a reference. For a folder, start it with "./".`)
		case targets[target] && !strings.Contains(target, "\x00"):
			r.Add("mounts", "two mounts have the same target", "Keep one.")
		default:
			targets[target] = true
			r.container.Add("mounts", mount(text, m))
		}
	}
}

// mount returns a mount that says whether it can be written, and where its source is whatever the current folder.
func mount(text *schema.Text, m schema.Mount) *schema.Text {
	text = proto.CloneOf(text)
	if written := text.Fill("x"); !m.Writable && !strings.HasSuffix(written, ":ro") {
		text = schema.Join(text, schema.Literal(":ro"))
	}
	first := text.Segments[0]
	if m.IsVolume() || strings.IndexAny(m.Source, `/\`) == 0 || strings.Index(m.Source, ":") == 1 {
		return text
	}
	base := "project"
	switch start := m.Source + "/"; {
	case strings.HasPrefix(start, "~/"):
		base, first.Value = "home", first.Value[1:]
	case strings.HasPrefix(start, "./"):
		first.Value = first.Value[1:]
	default:
		first.Value = "/" + first.Value
	}
	return schema.Join(schema.Reference(schema.Kind_PATH, base), text)
}

func (r *renderer) limits() {
	for _, attribute := range []string{"limits.memory", "limits.disk"} {
		r.take(attribute, attribute+" has to be a size of at least 6m", `Write it with a unit, as "512m" or "2g".`, func(word string) string {
			bytes, err := units.RAMInBytes(word)
			return when(err == nil && bytes >= 6*units.MiB, word)
		})
	}
	r.number("limits.cpus", 0.01, 4096)
	r.number("limits.pids", 1, 1<<22)
}

// network returns the mode.
func (r *renderer) network() string {
	mode := append(r.words("network.mode"), "bridge")[0]
	if mode != "bridge" {
		r.container.Add("network.mode", schema.Literal(mode))
	}
	r.take("network.networks", "networks holds something that is no name of a network", "A name has letters, digits and _ . -. For bridge, host and none, set mode.", func(word string) string {
		return when(consistsOf(word, "_.-") && !slices.Contains([]string{"bridge", "host", "none", "default"}, word), word)
	})
	r.take("network.ports", "ports holds something that is no port", `Write "HOST_PORT:PORT", with "/udp" at the end for UDP. With "ADDRESS:" in front it is not on 127.0.0.1.`, port)
	r.take("network.dns", "dns holds something that is no address", `Write it as "10.0.0.2".`, func(word string) string { return when(net.ParseIP(word) != nil, word) })
	r.take("network.extra_hosts", "extra_hosts holds something that is not NAME:ADDRESS", `Write it as "db:10.0.0.3" or "host.docker.internal:host-gateway".`, func(word string) string {
		name, address, _ := strings.Cut(word, ":")
		return when(consistsOf(name, "_.-") && (net.ParseIP(address) != nil || address == "host-gateway"), word)
	})
	for _, attribute := range []string{"network.networks", "network.ports", "network.dns"} {
		if r.container.Values(attribute) != nil && (mode == "none" || mode == "host" && attribute != "network.dns") {
			r.Add(attribute, fmt.Sprintf("%s would have no effect with mode = %q", attribute, mode), "Remove one of the two.")
		}
	}
	if mode == "overlay" && r.container.Values("network.networks") == nil {
		r.Add("network.mode", `mode = "overlay" needs networks`, `Name the overlay networks to join, as networks = ["mcp"].`)
	}
	return mode
}

// port returns ADDRESS:HOST_PORT:PORT/PROTOCOL.
func port(word string) string {
	mappings, err := nat.ParsePortSpec(word)
	if err != nil || len(mappings) != 1 || mappings[0].Port.Int() == 0 || mappings[0].Port.Proto() == "sctp" {
		return ""
	}
	m := mappings[0]
	if !strings.Contains(word, ":") {
		m.Binding.HostPort = m.Port.Port()
	}
	return net.JoinHostPort(cmp.Or(m.Binding.HostIP, "127.0.0.1"), m.Binding.HostPort) + ":" + string(m.Port)
}

func (r *renderer) service(mode string) schema.Transport {
	c := r.container
	r.number("service.port", 1, 65535)
	r.number("service.host_port", 1, 65535)
	r.take("service.path", "path is not the path of a URL", `Write it as "/mcp".`, func(word string) string {
		_, err := url.ParseRequestURI(word)
		return when(err == nil && strings.HasPrefix(word, "/") && !strings.ContainsAny(word, " #"), word)
	})
	r.take("service.transport", "", "", func(word string) string { return word })
	r.take("service.start_timeout", "start_timeout has to be a duration of at least a second", `Write it with a unit, as "90s" or "5m".`, func(word string) string {
		limit, err := time.ParseDuration(word)
		return when(err == nil && limit >= time.Second, word)
	})
	for name, fallback := range map[string]string{"service.host_port": c.Word("service.port"), "service.path": "/mcp", "service.transport": "http"} {
		if c.Values(name) == nil {
			c.Add(name, schema.Literal(fallback))
		}
	}
	if mode == "none" {
		r.Add("network.mode", `no client can reach a service with mode = "none"`, "Remove the service block, to run it on demand, or choose another mode.")
	} else if mode == "host" && c.Word("service.host_port") != c.Word("service.port") {
		r.Add("service.host_port", `with mode = "host", host_port cannot differ from port`, "Remove host_port.")
	}
	if c.Word("service.transport") == "sse" {
		return schema.Transport_SSE
	}
	return schema.Transport_HTTP
}
