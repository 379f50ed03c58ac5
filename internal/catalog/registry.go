package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

func registryWays(server document.Object) (ways []*Way) {
	for _, item := range items(server.Get("packages")) {
		p := object(item)
		w := &Way{Name: cmp.Or(keyword(p.Get("registryType")), "package"), Subject: word(p.Get("identifier"))}
		if version := word(p.Get("version")); version != "" && w.Name != "mcpb" && !strings.Contains(w.Subject, ":") {
			w.Subject += map[bool]string{true: ":", false: "@"}[w.Name == "oci"] + version
		}
		w.build = func(f *filler) *schema.Launch { return f.fromPackage(p) }
		ways = append(ways, w)
	}
	for _, item := range items(server.Get("remotes")) {
		r := object(item)
		w := &Way{Name: transportName(keyword(r.Get("type"))), Subject: word(r.Get("url"))}
		w.build = func(f *filler) *schema.Launch {
			address := f.field(document.Object{{Key: "value", Value: w.Subject}, {Key: "variables", Value: r.Get("variables")}, {Key: "isRequired", Value: true}}, "url", true)
			return f.remote(keyword(r.Get("type")), address, f.named(r.Get("headers"), true))
		}
		ways = append(ways, w)
	}
	return ways
}

func transportName(kind string) string {
	if kind == "sse" {
		return kind
	}
	return "http"
}

func (f *filler) remote(kind string, address []*schema.Text, headers map[string]*schema.Text) *schema.Launch {
	if !slices.Contains([]string{"", "http", "streamable-http", "streamable", "sse"}, kind) {
		return f.refuse("mcpform does not know the transport %q", kind)
	} else if len(address) == 0 {
		return f.refuse("it has no URL")
	}
	l := &schema.Launch{Transport: schema.Transport_HTTP, Url: address[0], Headers: headers}
	if kind == "sse" {
		l.Transport = schema.Transport_SSE
	}
	if written := l.Url.Fill("\x00"); strings.HasPrefix(written, "http://") {
		f.note("Its URL is http, so nothing that is sent to it is encrypted.")
	} else if !strings.HasPrefix(written, "https://") && !strings.HasPrefix(written, "\x00") {
		return f.refuse("its URL is not http or https")
	}
	return l
}

func inputOf(o document.Object, key string) Input {
	in := Input{
		Key: key, Description: word(o.Get("description")), Required: yes(o.Get("isRequired")), Secret: yes(o.Get("isSecret")),
		Repeated: yes(o.Get("isRepeated")), Choices: words(o.Get("choices")),
	}
	if format := keyword(o.Get("format")); slices.Contains([]string{"number", "boolean", "filepath"}, format) {
		in.Format = format
	}
	if value := word(o.Get("default")); value != "" {
		in.Default = []string{value}
	}
	return in
}

// field returns the values of an argument, a variable or a header: none if it is left out, and several if it is repeated.
// With loose, {name} is an input even if it is not declared, as publishers have it in headers and URLs.
func (f *filler) field(o document.Object, key string, loose bool) []*schema.Text {
	whole, template, variables := inputOf(o, key), word(o.Get("value")), object(o.Get("variables"))
	if template == "" {
		return f.values(whole)
	}
	split := parts(template, "{", "}", func(name string) bool { return variables.Has(name) || (loose || whole.Secret) && consistsOf(name, "-") })
	marked := slices.ContainsFunc(variables, func(m document.Member) bool { return yes(at(m.Value, "isSecret")) })
	uses, complete, wanted := map[string]Input{}, true, whole.Required
	for i, p := range split {
		if !p.filled {
			continue
		}
		if i > 0 && !split[i-1].filled && strings.HasSuffix(split[i-1].text, "$") {
			if !variables.Has(p.text) && !whole.Secret {
				split[i] = part{text: "{" + p.text + "}"}
				continue
			}
			split[i-1].text = strings.TrimSuffix(split[i-1].text, "$") // Publishers write ${name} for their variables too.
		}
		use := inputOf(object(variables.Get(p.text)), p.text)
		use.Secret, use.Repeated, use.Description = use.Secret || whole.Secret && !marked, whole.Repeated, cmp.Or(use.Description, whole.Description)
		wanted = wanted || use.Required || f.given(use.Key)
		complete = complete && use.Default != nil && !use.Secret
		uses[p.text] = use
	}
	var stretches [][]*schema.Text
	for _, p := range split {
		use := uses[p.text]
		if use.Required = wanted; p.filled {
			stretches = append(stretches, f.values(use))
		} else {
			stretches = append(stretches, literals(p.text))
		}
	}
	if !wanted && !complete || f.obstacle != "" {
		return nil
	}
	return weave(stretches)
}

// named fills in variables or headers.
func (f *filler) named(list any, loose bool) map[string]*schema.Text {
	texts := map[string]*schema.Text{}
	for _, item := range items(list) {
		name := word(at(item, "name"))
		if values := f.field(object(item).Without("isRepeated"), name, loose); len(values) > 0 {
			if texts[name] = values[0]; !consistsOf(name, "-.") {
				f.refuse("%q cannot be the name of a variable or a header", name)
			}
		}
	}
	return texts
}

// arguments fills in a list of arguments. A named one that is among switches stands alone.
func (f *filler) arguments(list any, prefix string, switches ...string) (args []*schema.Text) {
	for i, item := range items(list) {
		o := object(item)
		if text, ok := item.(string); ok {
			o = document.Object{{Key: "value", Value: text}}
		}
		name := word(o.Get("name"))
		if keyword(o.Get("type")) == "positional" || name == "" {
			args = append(args, f.field(o, cmp.Or(word(o.Get("valueHint")), name, fmt.Sprintf("%s%d", prefix, i+1)), false)...)
			continue
		} else if slices.Contains(switches, name) {
			args = append(args, schema.Literal(name))
			continue
		}
		key := strings.Trim(name, "-=")
		for _, value := range f.field(o, key, false) {
			switch written, boolean := value.Fill("x"), keyword(o.Get("format")) == "boolean"; {
			case boolean && written == "true":
				args = append(args, schema.Literal(name))
			case boolean && written == "false" && !f.given(key):
			case boolean || strings.HasSuffix(name, "=") || strings.HasPrefix(name, "--") && strings.HasPrefix(written, "-"):
				args = append(args, concat(schema.Literal(strings.TrimSuffix(name, "=")+"="), value))
			default:
				args = append(args, schema.Literal(name), value)
			}
		}
	}
	return args
}
