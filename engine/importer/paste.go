package importer

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/schema"
)

// Paste returns drafts for the JSON that a server's README offers: a client's whole file, the
// servers alone, or one entry, which then takes its name from names. Otherwise names choose.
// from is the client that the JSON is meant for, or "" to go by its keys.
func (im *Importer) Paste(file string, data []byte, from string, scope schema.Scope, names []string) ([]*config.Draft, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	data = regexp.MustCompile("(?m)^```.*$").ReplaceAll(data, nil) // Markdown's fences.
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte(`"`)) {       // READMEs often leave out the braces.
		data = slices.Concat([]byte("{"), data, []byte("\n}"))
	}
	doc, err := document.Parse(document.JSONC, data)
	if fault, ok := errors.AsType[*document.Error](err); ok {
		return nil, diag.At(diag.Position{File: file, Line: fault.Line, Column: fault.Column}, fmt.Sprintf("cannot read %s: %s", file, fault.Reason), "")
	} else if err != nil {
		return nil, err
	}
	table, meant := serversIn(doc.Root)
	if from == "" {
		from = meant
	}
	entries := table.Members()
	if isEntry(table) {
		if len(names) != 1 {
			return nil, diag.New(file+" holds one entry, without its name", "Give it one: mcpform import NAME --from FILE.")
		}
		table.Key, entries = names[0], []*document.Node{table}
	}
	c := im.Clients.Find(from)
	t := im.Clients.Target(client.Place{Client: from, Scope: c.FirstScope(), Table: []string{"mcpServers"}})
	t.Scope = scope
	var drafts []*config.Draft
	for _, node := range entries {
		if len(names) > 0 && !slices.Contains(names, node.Key) {
			continue
		}
		source := &Source{Target: t, Name: node.Key, Entry: lenient(node.Value(), t.Shape()), At: diag.Position{File: file}}
		source.At.Line, source.At.Column = doc.Position(node.Offset)
		if draft := im.pasted(source); draft != nil {
			drafts = append(drafts, draft)
		}
	}
	return drafts, nil
}

// serversIn returns the servers of a pasted document, and the client whose keys it has.
func serversIn(root *document.Node) (*document.Node, string) {
	for _, layout := range []struct {
		client string
		path   []string
	}{
		{"claude-code", []string{"mcpServers"}}, {"vscode", []string{"servers"}}, {"vscode", []string{"mcp", "servers"}},
		{"zed", []string{"context_servers"}}, {"opencode", []string{"mcp"}},
	} {
		if table := root.At(layout.path...); table.IsObject() && !isEntry(table) {
			return table, layout.client
		}
	}
	return root, "claude-code"
}

func isEntry(node *document.Node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool { return node.At(key) != nil && !node.At(key).IsObject() })
}

// lenient reads the spellings of other clients as a shape's own, since a README rarely says whom its JSON is for.
func lenient(value any, shape *client.Shape) any {
	entry, ok := value.(document.Object)
	if !ok {
		return value
	}
	for _, alias := range []string{"serverUrl", "httpUrl"} {
		if url, ok := entry.Lookup(alias); ok && shape.URL == "url" && !entry.Has("url") {
			entry = entry.Without(alias).With("url", url)
		}
	}
	kind, _ := entry.Get("type").(string)
	if kind = strings.ToLower(strings.TrimSpace(kind)); kind != "" {
		entry = entry.With("type", kind)
	}
	if _, known := shape.Transport(entry); !known && entry.Has(shape.Command) {
		entry = entry.Without("type")
	} else if !known && entry.Has(shape.URL) && regexp.MustCompile(`^$|http|stream|remote|url`).MatchString(kind) {
		entry = entry.With("type", shape.Types[schema.Transport_HTTP])
	}
	// Other clients' defaults mean nothing here.
	entry = slices.DeleteFunc(slices.Clone(entry), func(m document.Member) bool {
		return m.Key == "disabled" && m.Value == false || (m.Key == "autoApprove" || m.Key == "alwaysAllow") && document.Equal(m.Value, []any{})
	})
	foreign := regexp.MustCompile(`\$\{(env|input):([\w.-]+)\}`)
	return document.Map(entry, func(path document.Path, leaf any) any {
		switch v := leaf.(type) {
		case string:
			return foreign.ReplaceAllStringFunc(v, func(match string) string {
				parts := foreign.FindStringSubmatch(match)
				if shape.Spelling.Open == "" {
					return match
				} else if parts[1] == "input" {
					return shape.Spelling.Open + Variable(parts[2]) + "}"
				}
				return shape.Spelling.Open + parts[2] + "}"
			})
		case document.Literal, bool:
			if len(path) == 2 && (path[0].Key == shape.Env || path[0].Key == shape.Args) {
				return document.Compact(v)
			}
		}
		return leaf
	})
}

func (im *Importer) pasted(source *Source) *config.Draft {
	if reason := im.read(source); reason != "" {
		im.skip(source, reason)
		return nil
	}
	server := source.server
	d := &config.Draft{Name: source.Name, Scope: source.Target.Scope, Launch: server.Launch, Tools: server.Tools, Timeout: server.Timeout}
	if len(server.Passthrough) > 0 {
		d.Passthrough = map[string]document.Object{source.reading.Client.Name: server.Passthrough}
	}
	return d
}
