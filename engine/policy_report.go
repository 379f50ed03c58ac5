package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/launcher"
	"github.com/mcpform/mcpform/engine/mask"
	"github.com/mcpform/mcpform/engine/policy"
	"github.com/mcpform/mcpform/schema"
)

// suspect is whose violations are reported, and where.
type suspect struct {
	name string
	// wanted is nil unless an entry of the name is declared.
	wanted *wanted
	// foreign says that the text comes from a client's file.
	foreign bool
	at      locator
}

// locator finds the line of a violation. field is the entry's field that names what was judged, or "".
type locator func(field string, v policy.Violation) diag.Position

// fields lists those of an entry that a violation may come from, the likeliest first.
func fields(shape *client.Shape, field string, v policy.Violation) []string {
	switch v.Attribute {
	case "scope":
		return nil
	case "env":
		return []string{v.Item, shape.Env}
	case "args", "image":
		return []string{shape.Args, field}
	case "url":
		return []string{field, shape.URL}
	}
	return []string{field}
}

// declaredAt locates in a server's block, or in its block for one of the readers of a file if that has the field.
func declaredAt(server *config.Server, readers []client.Reading) locator {
	return func(field string, v policy.Violation) diag.Position {
		for _, r := range readers {
			block, names := server.Passthrough[r.Client.Name], fields(r.Shape, field, v)
			// The launcher's entry has its URL among the arguments.
			if v.Attribute == "url" && field == r.Shape.Command {
				names = names[1:]
			}
			for _, name := range names {
				if block.Has(name) {
					return server.AtClient(r.Client.Name, name)
				}
			}
		}
		attribute := v.Attribute
		if server.Launch.Contained() != nil && attribute != "scope" && attribute != "env" {
			attribute = "image"
		}
		at := server.AtItem(attribute, v.Item)
		if attribute == "args" && at == server.At("") {
			return server.At("command")
		}
		return at
	}
}

// foundAt locates in an entry of a file.
func foundAt(entry *document.Node, shape *client.Shape, at func(*document.Node) diag.Position) locator {
	return func(field string, v policy.Violation) diag.Position {
		for _, name := range fields(shape, field, v) {
			if node := entry.At(name); node != nil {
				return at(cmp.Or(node.At(v.Item), node.At(launcher.EnvPrefix+v.Item), node))
			}
		}
		return at(entry)
	}
}

func (a *audit) report(who suspect, field string, violations []policy.Violation) {
	for _, v := range violations {
		summary := fmt.Sprintf("server %q %s", who.name, v.Problem)
		// An entry no longer says which of its words are sensitive.
		if v.Subject != nil && (who.wanted == nil || who.wanted.sensitive == nil) {
			summary += ": " + a.show(v.Subject, who.foreign)
		}
		a.found.Fail(who.at(field, v), a.Masker.Message(summary), a.Masker.Message(v.Advice))
	}
}

// show returns a command line, a URL or an image, masked and cut to length.
func (a *audit) show(texts []*schema.Text, foreign bool) string {
	const longest = 200
	var words []string
	for i, text := range texts {
		written := mask.Text{Value: launcher.Spell(text), Foreign: foreign}
		if written.References = launcher.References(written.Value); i > 0 && client.TakesValue(texts[i-1].Fill(""), written.Value) {
			written.Name = texts[i-1].Fill("")
		}
		word := a.Masker.Hide(written)
		if word = strings.ReplaceAll(word, "@[text:%24]", "$"); text.Sensitive() {
			word = mask.Hidden
		} else if word == "" || strings.ContainsAny(word, " \t\r\n\"") {
			word = document.Compact(word)
		}
		words = append(words, word)
	}
	line := []rune(a.Masker.Message(strings.Join(words, " ")))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	return string(line)
}
