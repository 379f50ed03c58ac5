package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/profile"
	"github.com/mcpform/mcpform/schema"
)

// Draft is a server that is to be written as HCL.
type Draft struct {
	Name, Description string
	Scope             schema.Scope
	// Clients is nil for the default list.
	Clients []string
	Launch  *schema.Launch
	Tools   []string
	Timeout time.Duration
	// NoLauncher stands for launcher = false.
	NoLauncher bool
	// Passthrough holds the client blocks, with a *schema.Text for each string.
	Passthrough map[string]document.Object
}

// HCL returns the draft as a block, for a file in which defaultScope goes without saying.
func (d *Draft) HCL(defaultScope schema.Scope) string {
	var b strings.Builder
	set := func(name string, value any) { fmt.Fprintf(&b, "%s = %s\n", name, expression(value)) }
	l, provider, label := d.Launch, "http", Label(d.Name)
	switch {
	case l.Contained() != nil:
		l, provider = l.Contained(), "docker"
	case l.Profile != nil:
		l, provider = &schema.Launch{Profile: l.Profile}, "gateway"
	case l.Transport == schema.Transport_STDIO:
		provider = "stdio"
	}
	fmt.Fprintf(&b, "server %q %q {\n", provider, label)
	if label != d.Name {
		set("name", d.Name)
	}
	if d.Description != "" {
		set("description", d.Description)
	}
	if d.Scope != defaultScope {
		set("scope", string(d.Scope))
	}
	if d.Clients != nil {
		set("clients", document.List(d.Clients))
	}
	if d.NoLauncher {
		set("launcher", false)
	}
	if l.Container != nil {
		set("image", l.Container.Image)
	}
	for _, m := range profile.Attributes(l.Profile, d.Name) {
		set(m.Key, m.Value)
	}
	if l.Command != nil {
		set("command", l.Command)
	}
	if len(l.Args) > 0 {
		set("args", document.List(l.Args))
	}
	if l.Url != nil {
		set("url", l.Url)
	}
	if l.Transport == schema.Transport_SSE {
		set("transport", "sse")
	}
	setContainer(l.Container, "", set)
	if d.Timeout > 0 {
		set("timeout", string(document.Number(d.Timeout.Seconds()))+"s")
	}
	if d.Tools != nil {
		set("tools", document.List(d.Tools))
	}
	for name, texts := range map[string]map[string]*schema.Text{"env": l.Env, "headers": l.Headers} { // A launch has only one of them.
		var object document.Object
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			object = append(object, document.Member{Key: key, Value: texts[key]})
		}
		if object != nil {
			set(name, object)
		}
	}
	for _, block := range []string{"limits", "network", "service"} {
		if slices.ContainsFunc(l.Container.GetSettings(), func(s *schema.Setting) bool { return strings.HasPrefix(s.Name, block+".") }) {
			fmt.Fprintf(&b, "\n%s {\n", block)
			setContainer(l.Container, block+".", set)
			b.WriteString("}\n")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Passthrough)) {
		if len(d.Passthrough[name]) == 0 {
			fmt.Fprintf(&b, "\nclient %s {} # also in this client's own file\n", quote(name))
			continue
		}
		fmt.Fprintf(&b, "\nclient %s {\n", quote(name))
		for _, m := range d.Passthrough[name] {
			set(m.Key, m.Value)
		}
		b.WriteString("}\n")
	}
	return string(hclwrite.Format([]byte(b.String() + "}\n")))
}

// setContainer sets those of a container's settings that are directly under a prefix.
func setContainer(c *schema.Container, prefix string, set func(name string, value any)) {
	for _, kind := range schema.SettingKinds {
		name, under := strings.CutPrefix(kind.Name, prefix)
		values := c.Values(kind.Name)
		if !under || strings.Contains(name, ".") || values == nil {
			continue
		}
		switch number, err := strconv.ParseFloat(values[0].Fill("x"), 64); {
		case kind.Type == schema.Type_LIST:
			set(name, document.List(values))
		case kind.Type == schema.Type_NUMBER && err == nil && math.Abs(number) < 1e15:
			set(name, document.Number(number))
		default:
			set(name, values[0])
		}
	}
}

// HCL returns the settings as a block.
func (s Settings) HCL() string {
	scopes := make([]string, len(s.Exclusive))
	for i, scope := range s.Exclusive {
		scopes[i] = string(scope)
	}
	return fmt.Sprintf("mcpform {\n  clients = %s\n\n  # In these scopes a server that is not declared is drift, and apply removes it.\n  exclusive = %s\n}\n",
		strings.ReplaceAll(expression(document.List(s.Clients)), "\n", "\n  "), expression(document.List(scopes)))
}

// expression writes a value as HCL. It puts a collection on one line if that is short.
func expression(value any) string {
	switch v := value.(type) {
	case string:
		return expression(schema.Literal(v))
	case *schema.Text:
		return template(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = expression(item)
		}
		if line := strings.Join(items, ", "); len(line) <= 90 && !strings.Contains(line, "\n") {
			return "[" + line + "]"
		}
		return "[\n  " + strings.Join(items, ",\n  ") + ",\n]"
	case document.Object:
		items := make([]string, len(v))
		for i, m := range v {
			items[i] = objectKey(m.Key) + " = " + expression(m.Value)
		}
		if line := strings.Join(items, ""); len(v) < 2 && len(line) <= 90 && !strings.Contains(line, "\n") {
			return strings.Replace("{ "+line+" }", "{  }", "{}", 1)
		}
		return "{\n" + strings.Join(items, "\n") + "\n}"
	}
	return document.Compact(value)
}

func objectKey(key string) string {
	if !ValidName(key) || slices.Contains([]string{"for", "null", "true", "false"}, key) {
		key = expression(key)
	}
	if strings.HasPrefix(key, "literal(") {
		key = "(" + key + ")"
	}
	return key
}

// template writes a text as one expression.
func template(text *schema.Text) string {
	var body strings.Builder
	segments := text.GetSegments()
	for i, s := range segments {
		var call string
		switch {
		case s.Kind == schema.Kind_PATH:
			call = "path." + s.Value
		case s.Kind != schema.Kind_LITERAL:
			if call = strings.ToLower(s.Kind.String()) + "(" + quote(s.Value); s.Fallback != nil {
				call += ", " + expression(*s.Fallback)
			}
			call += ")"
		case escaped().MatchString(s.Value):
			call = "literal(" + quote(s.Value) + ")"
		default:
			quoted := quote(s.Value)
			quoted = quoted[1 : len(quoted)-1]
			if i < len(segments)-1 && strings.HasSuffix(quoted, "$") { // It would escape the interpolation that follows.
				quoted = strings.TrimRight(quoted, "$") + strings.Repeat(`\u0024`, len(quoted)-len(strings.TrimRight(quoted, "$")))
			}
			body.WriteString(quoted)
			continue
		}
		if len(segments) == 1 {
			return call
		}
		body.WriteString("${" + call + "}")
	}
	return `"` + body.String() + `"`
}

// quote writes a string so that HCL reads it back as it is.
func quote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for i, r := range text {
		opens := (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{")
		// hcl misreads a run of these signs before a brace, however it is doubled.
		inRun := (r == '$' || r == '%') && !opens && strings.HasPrefix(strings.TrimLeft(text[i:], "$%"), "{")
		switch escape := strings.IndexRune("\"\\\n\r\t", r); {
		case escape >= 0:
			b.WriteString(`\` + `"\nrt`[escape:escape+1])
		case opens:
			b.WriteString(string(r) + string(r))
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\U%08x`, r)
		case inRun || !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String() + `"`
}

// ValidName reports whether a key can be written without quotes. hcl's own check passes over a byte-order mark.
func ValidName(key string) bool {
	return hclsyntax.ValidIdentifier(key) && !strings.HasPrefix(key, document.BOM)
}
