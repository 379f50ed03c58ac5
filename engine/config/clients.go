package config

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
)

// Clients returns the built-in clients, moved and added to by the client blocks of the global configuration.
func Clients(global Options) (client.Table, error) {
	table := client.Builtin()
	c := read(global)
	// Any other mistake in it is no reason to stop a project's run.
	if !c.partial || !slices.ContainsFunc(slices.Collect(maps.Values(c.files)), func(f *File) bool { return bytes.Contains(f.Text, []byte(`client "`)) }) {
		c.diags = nil
	}
	for _, block := range c.blocksOf("client") {
		c.checkBody(block.Body, "a client", []string{"title", "user_file", "project_file", "key", "like", "reference", "url_field", "http_type", "sse_type"}, nil)
		optional := func(name string) *string {
			if value, ok := c.constant(block.Body.Attributes[name], cty.String); ok {
				return new(value.AsString())
			}
			return nil
		}
		text := func(name string) string {
			if value := optional(name); value != nil {
				return *value
			}
			return ""
		}
		custom := client.Custom{
			Name: block.Labels[0], Title: text("title"), UserFile: text("user_file"), ProjectFile: text("project_file"), Like: text("like"),
			Reference: text("reference"), URLField: optional("url_field"), HTTPType: optional("http_type"), SSEType: optional("sse_type"),
		}
		if key, ok := c.constant(block.Body.Attributes["key"], stringList); ok {
			custom.Key = stringsOf(key)
		}
		if rest, ok := strings.CutPrefix(custom.UserFile, "~/"); ok {
			custom.UserFile = filepath.Join(global.Home, rest)
		}
		var problems diag.List
		extended, err := table.With(custom)
		if problems.Add(err); custom.UserFile != "" && !filepath.IsAbs(custom.UserFile) {
			c.fail(block.Body.Attributes["user_file"].Expr.Range(), "user_file has to be an absolute path", "It may start with ~/.")
		} else if err != nil {
			c.fail(block.DefRange(), problems[0].Summary, problems[0].Detail)
		} else {
			table = extended
		}
	}
	return table, c.diags.Err()
}
