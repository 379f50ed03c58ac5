// Package launcher is the format of the entries that start a server through mcpform run.
//
// An entry is self-contained, so a review of it is a review of what runs. Teammates run it with
// other versions of mcpform, so the format has a version, and every released one stays readable.
package launcher

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/schema"
)

// An entry has the lowest format that can hold it, so that teammates upgrade only when they have to.
const (
	firstFormat = 1
	// format 2 adds logins, containers, pinned tools and recording.
	format = 2
)

// settingFlag starts the flag of each of a container's settings.
const settingFlag = "container-"

// Prefixes of the entry's variables. Values of the server's environment and headers always travel in them,
// and so does any other text that is sensitive, since the arguments of a process are public.
const (
	EnvPrefix    = "MCPFORM_ENV_"
	HeaderPrefix = "MCPFORM_HEADER_"
	TextPrefix   = "MCPFORM_TEXT_"
	// StartVariable is the project's folder, from a client that can say so.
	StartVariable = "MCPFORM_START"
)

// Spec is all that the launcher knows of a server.
type Spec struct {
	Name  string
	Scope schema.Scope
	// Config is the configuration's folder: within the repository for project scope, and otherwise
	// absolute. It is "" for the repository's root, and for a server that needs no project.
	Config string
	Launch *schema.Launch
	// Tools is nil if all are allowed.
	Tools   []string
	Timeout time.Duration
	// ToolPins is the digest of the pins that the server is held to, or "".
	ToolPins string
	// Record has the traffic recorded.
	Record bool
}

// Is reports whether a command line starts the launcher.
func Is(words []string) bool {
	return len(words) > 2 && words[1] == "run" && strings.HasPrefix(words[2], "--format=") &&
		strings.HasPrefix(path.Base(strings.ReplaceAll(words[0], `\`, "/")), "mcpform")
}

// HeaderVariable returns the variable that carries a header.
func HeaderVariable(name string) string {
	return HeaderPrefix + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
}

// Encode returns the arguments of mcpform, and the variables, that make up the entry. All are literal.
func (s *Spec) Encode() (args []*schema.Text, env map[string]*schema.Text) { return s.encode(true) }

// encode with hide also says which of the variables are sensitive.
func (s *Spec) encode(hide bool) (args []*schema.Text, env map[string]*schema.Text) {
	env = map[string]*schema.Text{}
	carry := func(variable string, text *schema.Text) {
		env[variable] = &schema.Text{Segments: []*schema.Segment{{Value: Spell(text), Sensitive: text.Sensitive()}}}
	}
	moved := 0
	add := func(flag string, texts ...*schema.Text) {
		for _, text := range texts {
			written := Spell(text)
			if text.Sensitive() {
				moved++
				written = fmt.Sprintf("%s%s:%d]", opener, kindEntry, moved)
				carry(TextPrefix+strconv.Itoa(moved), text)
			}
			args = append(args, schema.Literal(flag+written))
		}
	}
	plain := func(when bool, flag string, value any) {
		if when {
			add(flag, schema.Literal(fmt.Sprint(value)))
		}
	}
	l := s.Launch
	plain(true, "run", "")
	plain(true, "--format=", s.format())
	plain(true, "--name=", s.Name)
	plain(true, "--scope=", s.Scope)
	plain(s.Config != "", "--config=", s.Config)
	if l.Cwd != nil {
		add("--cwd=", l.Cwd)
	}
	plain(l.Sandbox != nil, "--sandbox", "")
	add("--allow-path=", l.Sandbox.GetReadWrite()...)
	add("--read-path=", l.Sandbox.GetReadOnly()...)
	plain(l.MaxRestarts != nil, "--max-restarts=", l.GetMaxRestarts())
	plain(l.Memory > 0, "--memory=", l.Memory)
	plain(s.Timeout > 0, "--timeout=", s.Timeout)
	plain(s.Tools != nil && len(s.Tools) == 0, "--no-tools", "")
	for _, tool := range s.Tools {
		plain(true, "--tool=", tool)
	}
	plain(s.ToolPins != "", "--tool-pins=", s.ToolPins)
	plain(s.Record, "--record", "")
	plain(l.Container != nil, "--image=", l.Container.GetImage())
	for _, setting := range l.Container.GetSettings() {
		add("--"+settingFlag+schema.SettingKinds[schema.SettingIndex(setting.Name)].Flag+"=", setting.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		plain(true, "--env=", name)
		plain(hide && l.Env[name].Sensitive(), "--hide=", EnvPrefix+name)
		carry(EnvPrefix+name, l.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(l.Headers)) {
		plain(true, "--header=", name)
		plain(hide && l.Headers[name].Sensitive(), "--hide=", HeaderVariable(name))
		carry(HeaderVariable(name), l.Headers[name])
	}
	switch {
	case l.Container != nil:
		plain(len(l.Args) > 0, "--", "")
		add("", l.Args...)
	case l.Transport == schema.Transport_STDIO:
		plain(true, "--", "")
		add("", l.Command)
		add("", l.Args...)
	default:
		plain(l.Transport == schema.Transport_SSE, "--transport=", "sse")
		encodeOAuth(l.Oauth, add)
		add("--url=", l.Url)
	}
	return args, env
}

func (s *Spec) format() int {
	if s.Launch.Container != nil || s.ToolPins != "" || s.Record || s.Launch.Oauth != nil {
		return 2
	}
	return firstFormat
}

// Canonical returns a value that is the same for two specs exactly when they start the same thing in the same way.
func (s *Spec) Canonical() []any {
	args, env := s.encode(s.Record) // Approvals and containers' labels hold digests of this.
	var words []any
	for _, arg := range args {
		words = append(words, arg.Fill(""))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name, env[name].Fill(""))
	}
	return words
}

// Parse reads the arguments that follow "run", with the entry's variables.
func Parse(args []string, lookup func(string) (string, bool)) (*Spec, error) {
	version, ok := strings.CutPrefix(append(args, "")[0], "--format=")
	if n, _ := strconv.Atoi(version); ok && (n < firstFormat || n > format) {
		return nil, diag.New("this entry was written by a newer mcpform", fmt.Sprintf("It has format %s, and this version reads up to %d. Upgrade mcpform.", version, format))
	}
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	// A plan reads many entries, and each has few of the flags.
	for _, arg := range args {
		if name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "="); takesText(name) && flags.Lookup(name) == nil {
			flags.StringArray(name, nil, "")
		}
	}
	sandbox, noTools := flags.Bool("sandbox", false, ""), flags.Bool("no-tools", false, "")
	record := flags.Bool("record", false, "")
	restarts, memory, timeout := flags.Uint32("max-restarts", 0, ""), flags.Uint64("memory", 0, ""), flags.Duration("timeout", 0, "")
	oauth := flags.Bool("oauth", false, "")
	if err := flags.Parse(args); err != nil {
		return nil, diag.New("the entry's arguments cannot be read: "+err.Error(), "mcpform apply writes them. To change the server, change its HCL.")
	}
	p := &parser{flags: flags, lookup: lookup}
	l := &schema.Launch{Cwd: p.one("cwd"), Url: p.one("url"), Memory: *memory, Env: map[string]*schema.Text{}, Headers: map[string]*schema.Text{}}
	s := &Spec{Name: p.one("name").Fill(""), Scope: schema.Scope(p.one("scope").Fill("")), Config: p.one("config").Fill(""), Launch: l, Timeout: *timeout, Record: *record}
	if paths := (&schema.Sandbox{ReadWrite: p.all("allow-path"), ReadOnly: p.all("read-path")}); *sandbox || len(paths.ReadWrite)+len(paths.ReadOnly) > 0 {
		l.Sandbox = paths
	}
	if flags.Changed("max-restarts") {
		l.MaxRestarts = restarts
	}
	if s.ToolPins = p.one("tool-pins").Fill(""); s.ToolPins == "" && flags.Changed("tool-pins") {
		return nil, diag.New("the entry has an empty --tool-pins", "Run mcpform apply to mend it.")
	}
	if *oauth {
		l.Oauth = p.oauth()
	}
	if *noTools {
		s.Tools = []string{}
	}
	for _, tool := range p.all("tool") {
		s.Tools = append(s.Tools, tool.Fill(""))
	}
	for _, name := range p.all("env") {
		l.Env[name.Fill("")] = p.carried(EnvPrefix + name.Fill(""))
	}
	for _, name := range p.all("header") {
		l.Headers[name.Fill("")] = p.carried(HeaderVariable(name.Fill("")))
	}
	switch words := p.texts(flags.Args()); {
	case flags.Changed("image") && l.Url == nil && (s.Scope == "" || slices.Contains(schema.Scopes, s.Scope)):
		l.Container, l.Args = &schema.Container{Image: p.one("image").Fill("")}, words
		for _, kind := range schema.SettingKinds {
			l.Container.Add(kind.Name, p.all(settingFlag+kind.Flag)...)
		}
	case (l.Url == nil) == (len(words) == 0):
		return nil, diag.New("run takes a command or a URL", "Clients start it, from entries that mcpform apply writes. To try a server yourself, run mcpform status NAME.")
	case s.Scope != "" && !slices.Contains(schema.Scopes, s.Scope), !slices.Contains([]string{"", "http", "sse"}, p.one("transport").Fill("")):
		return nil, diag.New("the entry has an unknown --scope or --transport", "Run mcpform apply to mend it.")
	case l.Url == nil:
		l.Command, l.Args = words[0], words[1:]
	case p.one("transport").Fill("") == "sse":
		l.Transport = schema.Transport_SSE
	default:
		l.Transport = schema.Transport_HTTP
	}
	return s, p.err
}

func takesText(flag string) bool {
	if setting, ok := strings.CutPrefix(flag, settingFlag); ok {
		return slices.ContainsFunc(schema.SettingKinds, func(kind schema.SettingKind) bool { return kind.Flag == setting })
	}
	if setting, ok := strings.CutPrefix(flag, "oauth-"); ok {
		return slices.Contains([]string{"client", "secret", "scope", "port"}, setting)
	}
	return slices.Contains([]string{"format", "name", "scope", "config", "cwd", "url", "transport", "allow-path", "read-path", "tool", "tool-pins", "hide", "env", "header", "image"}, flag)
}

type parser struct {
	flags  *pflag.FlagSet
	lookup func(string) (string, bool)
	err    error
}

func (p *parser) texts(written []string) (texts []*schema.Text) {
	for _, w := range written {
		text, err := read(w, func(n string) (*schema.Text, error) { return p.carried(TextPrefix + n), nil })
		if texts = append(texts, text); err != nil {
			p.err = err
		}
	}
	return texts
}

func (p *parser) all(flag string) []*schema.Text {
	if p.flags.Lookup(flag) == nil {
		return nil
	}
	return p.texts(p.flags.Lookup(flag).Value.(pflag.SliceValue).GetSlice())
}

func (p *parser) one(flag string) *schema.Text {
	if all := p.all(flag); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

func (p *parser) carried(variable string) *schema.Text {
	written, ok := p.lookup(variable)
	text, err := read(written, nil)
	if !ok {
		err = diag.New("the entry's variable "+variable+" did not reach the launcher", "Run mcpform apply to mend the entry.")
	}
	if err != nil {
		p.err = err
		return &schema.Text{}
	}
	hidden := slices.ContainsFunc(p.all("hide"), func(t *schema.Text) bool { return t.Fill("") == variable })
	for _, segment := range text.Segments {
		segment.Sensitive = hidden || strings.HasPrefix(variable, TextPrefix)
	}
	return text
}

// Secrets lists the references to secrets in the spec, each once.
func (s *Spec) Secrets() []string { return s.Launch.Names(schema.Kind_SECRET) }

// Needs lists the variables of the client's environment that the server and the launcher read.
func (s *Spec) Needs() []string {
	names := append(s.Launch.Names(schema.Kind_ENV), "XDG_STATE_HOME")
	references := s.Secrets()
	if s.Launch.Oauth != nil {
		references = append(references, "login") // It is in the store.
	}
	for _, reference := range references {
		source, _ := Source(reference)
		names = append(names, map[string][]string{
			"store": {"MCPFORM_SECRET_KEY", "MCPFORM_KEYRING", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"},
			"bw":    {"BW_SESSION", "BITWARDENCLI_APPDATA_DIR", "XDG_CONFIG_HOME"},
			"op":    {"OP_SERVICE_ACCOUNT_TOKEN", "OP_ACCOUNT", "OP_CONNECT_HOST", "OP_CONNECT_TOKEN", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"},
		}[source]...)
	}
	if s.Launch.Container != nil {
		names = append(names, "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "SSH_AUTH_SOCK")
	}
	if s.Launch.Transport != schema.Transport_STDIO {
		names = append(names, "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NeedsProject reports whether the launcher has to know the configuration's folder.
func (s *Spec) NeedsProject() bool {
	l := s.Launch
	relative := func(text *schema.Text) bool {
		written := text.Fill("/")
		return text != nil && !strings.HasPrefix(written, "/") && !strings.HasPrefix(written, "~") && strings.Index(written, ":") != 1
	}
	return s.ToolPins != "" || slices.Contains(l.Names(schema.Kind_PATH), "project") || slices.ContainsFunc(slices.Concat(l.Sandbox.GetReadWrite(), l.Sandbox.GetReadOnly(), []*schema.Text{l.Cwd}), relative) ||
		slices.ContainsFunc(s.Secrets(), func(reference string) bool { return !strings.Contains(reference, "://") })
}

// Withheld reports whether a variable opens a vault or the store, and so must never reach a server.
func Withheld(variable string) bool {
	// Windows ignores the case of names.
	variable = strings.ToUpper(variable)
	switch variable {
	case "MCPFORM_SECRET_KEY", "BW_SESSION", "BW_PASSWORD", "BW_CLIENTID", "BW_CLIENTSECRET":
		return true
	}
	product, rest, _ := strings.Cut(variable, "_")
	if product != "BW" && product != "BWS" && product != "OP" {
		return false
	}
	for _, word := range []string{"SESSION", "TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL"} {
		if strings.Contains(rest, word) {
			return true
		}
	}
	return false
}
