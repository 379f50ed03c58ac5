package module

import (
	"strings"
	"testing"
)

var goodSources = map[string]Source{
	"git::https://example.com/a/b.git":              {"https://example.com/a/b.git", ".", ""},
	"git::https://example.com/a.git//x/y/?ref=v1.2": {"https://example.com/a.git", "x/y", "v1.2"},
	"git::ssh://git@example.com:22/a//x?ref=a/b":    {"ssh://git@example.com:22/a", "x", "a/b"},
	"git::git@example.com:a/b.git//x":               {"git@example.com:a/b.git", "x", ""},
	"git::file:///srv/a//x":                         {"file:///srv/a", "x", ""},
}

func TestParseSource(t *testing.T) {
	for text, want := range goodSources {
		if got, err := ParseSource(text); err != nil || got != want {
			t.Errorf("%s gives %#v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "example.com/a", "git::", "git::../a", "git::/srv/a", "git::-x:a", "git::me@-x:a", "git::ext::x", "git::other://example.com/a",
		"git::ssh://-x/a", "git::https://example.com/a?ref=-x", "git::https://example.com/a?ref=a:b", "git::https://example.com/a?ref=",
		"git::https://example.com/a//../x", "git::https://example.com/a//.git", "git::https://example.com/a\n",
		"git::https://MARKER@example.com/a", "git::ssh://me:MARKER@example.com/a", "git::me:MARKER@example.com:a",
		"git::https://example.com/a?ref=v1&key=MARKER", "git::https://me:12/MARKER@example.com/a", "git::https://me:MARKER//x@example.com/a",
	} {
		if got, err := ParseSource(text); err == nil || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%q gives %#v, %v", text, got, err)
		}
	}
}

func FuzzParseSource(f *testing.F) {
	for text := range goodSources {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := ParseSource(text)
		if err != nil {
			return
		}
		if again, err := ParseSource(source.String()); err != nil || again != source {
			t.Errorf("%#v comes back as %#v, %v", source, again, err)
		}
		if strings.HasPrefix(source.URL, "-") || strings.HasPrefix(source.Ref, "-") || strings.HasPrefix(source.Folder, "..") {
			t.Errorf("%q gives %#v", text, source)
		}
	})
}
