package dockerrun

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpform/mcpform/schema"
)

// text reads a word in which each % is a reference.
func text(word string) *schema.Text {
	t := &schema.Text{}
	for i, part := range strings.Split(word, "%") {
		if i > 0 {
			t.Segments = append(t.Segments, &schema.Segment{Kind: schema.Kind_ENV, Value: "X"})
		}
		t.Segments = append(t.Segments, &schema.Segment{Value: part})
	}
	return t
}

func command(line string) *schema.Launch {
	words := strings.Split(line, " ")
	l := &schema.Launch{Command: text(words[0])}
	for _, word := range words[1:] {
		l.Args = append(l.Args, text(word))
	}
	return l
}

func words(texts []*schema.Text) (out []string) {
	for _, t := range texts {
		out = append(out, t.Fill("%"))
	}
	return out
}

func describe(l *schema.Launch) string {
	var settings []string
	for _, s := range l.Container.Settings {
		settings = append(settings, s.Name+"="+s.Value.Fill("%"))
	}
	env := map[string]string{}
	for name, value := range l.Env {
		env[name] = value.Fill("%")
	}
	return fmt.Sprintf("%s %q %q %q", l.Container.Image, settings, words(l.Args), env)
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"docker run --name a -w /b --gpus all --read-only image --privileged":     "image",
		`C:\bin\Docker.EXE -H far --tls container run -itp80 --privileged image`:  "image privileged",
		"docker run --privileged=false --net=host --cap-add A -- image":           "image network:host cap:A",
		"docker run --network host --novel=1 image:%":                             "image:% network:host",
		"docker run --novel a image":                                              "",
		"docker run -i --name":                                                    "",
		`docker run -v %/a:/a:ro,z -v=data:/b -v /c -v C:\d:/d image`:             `image bind:%/a:/a:false volume:data:/b:true volume::/c:true bind:C:\d:/d:true`,
		`docker run --mount type=bind,"source=/a",target=/b,readonly=false image`: "image bind:/a:/b:true",
		"docker exec -i run":                                                      "other",
		"podman run image":                                                        "other",
	} {
		got := "other"
		if r := Parse(command(line)); r != nil {
			if got = r.Image.Fill("%"); r.On("privileged") {
				got += " privileged"
			}
			for _, name := range words(r.Values("network")) {
				got += " network:" + name
			}
			for _, name := range words(r.Values("cap-add")) {
				got += " cap:" + name
			}
			for _, m := range r.Mounts() {
				got += fmt.Sprintf(" %s:%s:%s:%t", m.Type, m.Source.Fill("%"), m.Target.Fill("%"), m.Writable)
			}
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}

// checkRoundTrip demands that a container is read as it was written.
func checkRoundTrip(t interface{ Fatalf(string, ...any) }, l *schema.Launch) {
	written := Write(l)
	again, obstacle := Parse(written).Container()
	if obstacle != "" {
		t.Fatalf("%q: %s", words(written.Args), obstacle)
	} else if describe(again) != describe(l) {
		t.Fatalf("%q\nwrote %s\nread  %s", words(written.Args), describe(l), describe(again))
	}
}

func TestWriteThenParse(t *testing.T) {
	anything := rapid.Map(rapid.StringMatching(`[-a=:,% "é]{0,6}`), text)
	choices := map[string][]string{
		"mounts":  {"/a:/a:ro", "%/b c:/b,c:rw", `C:\d:/%:ro`, "cache:/cache:rw"},
		"cap_add": {"CHOWN", "ALL"}, "limits.memory": {"64m"}, "limits.cpus": {"0.5"}, "limits.pids": {"9"}, "limits.disk": {"1g"},
		"network.mode": {"host", "none"}, "network.networks": {"a", "b"}, "network.dns": {"::1", "10.0.0.2"},
		"network.ports": {"127.0.0.1:1:2/tcp", "[::1]:53:53/udp", "0.0.0.0::80/tcp"}, "network.extra_hosts": {"db:::1", "up:host-gateway"},
	}
	rapid.Check(t, func(t *rapid.T) {
		l := &schema.Launch{
			Container: &schema.Container{Image: "example.test/a:1"},
			Args:      rapid.SliceOfN(anything, 0, 3).Draw(t, "args"),
			Env:       rapid.MapOf(rapid.SampledFrom([]string{"A", "-i", "HOME", "no_proxy"}), anything).Draw(t, "env"),
		}
		for _, kind := range schema.SettingKinds {
			value, most := anything, 1
			if choices[kind.Name] != nil {
				value = rapid.Map(rapid.SampledFrom(choices[kind.Name]), text)
			}
			if strings.HasPrefix(kind.Name, "service.") || kind.Name == "network.networks" && l.Container.Word("network.mode") != "" {
				continue
			} else if kind.Type == schema.Type_LIST {
				most = 3
			}
			l.Container.Add(kind.Name, rapid.SliceOfN(value, 0, most).Draw(t, kind.Name)...)
		}
		checkRoundTrip(t, l)
	})
}

// FuzzParse demands that whatever converts is written in a way that converts to the same.
func FuzzParse(f *testing.F) {
	f.Add("-it --rm -v /a:/b -e A -e B=% -p 80 --net host -m 1g image a")
	f.Add("-i --mount type=bind,src=%,dst=/b,ro --add-host a=::1 --storage-opt size=1g -u0 -- image")
	f.Fuzz(func(t *testing.T, line string) {
		r := Parse(command("docker run " + line))
		r.Mounts()
		// The provider refuses these, so they are never written.
		if l, _ := r.Container(); l != nil && !strings.Contains(line, hole) && !strings.HasPrefix(l.Container.Image, "-") &&
			!slices.ContainsFunc(l.Container.Settings, func(s *schema.Setting) bool {
				return strings.HasPrefix(s.Name, "limits.") && strings.Contains(shape(s.Value), hole) || s.Name == "network.extra_hosts" && strings.Contains(shape(s.Value), "=")
			}) {
			checkRoundTrip(t, l)
		}
	})
}
