package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) toolsCommand() *cobra.Command {
	return a.offerCommand("tools", "List a server's tools, with their arguments", (*workspace.Workspace).Tools, (*printer).tools)
}

func (a *app) resourcesCommand() *cobra.Command {
	return a.offerCommand("resources", "List a server's resources and resource templates", (*workspace.Workspace).Resources, (*printer).resources)
}

func (a *app) promptsCommand() *cobra.Command {
	return a.offerCommand("prompts", "List a server's prompts", (*workspace.Workspace).Prompts, (*printer).prompts)
}

// offerCommand returns a command that lists one kind of thing that a server offers.
func (a *app) offerCommand(kind, short string, list question, show func(*printer, json.RawMessage)) *cobra.Command {
	command := &cobra.Command{
		Use:     kind + " NAME",
		Short:   short,
		Example: fmt.Sprintf("  mcpform %s files\n  mcpform %[1]s files --json", kind),
		Args:    takes(1, 1),
	}
	try := a.trial(command, defaultTimeout, show)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		_, err := try(w, args[0], list)
		return err
	})
	return command
}

func (p *printer) tools(result json.RawMessage) {
	p.offers("tools", mcp.ItemsAt(result, "tools"), func(tool json.RawMessage) (name string, notes []string) {
		for _, parameter := range probe.Parameters(tool) {
			types := "any"
			if len(parameter.Types) > 0 {
				types = strings.Join(parameter.Types, "|")
			}
			notes = append(notes, bracketed(parameter.Name+"="+types, !parameter.Required))
		}
		return mcp.TextAt(tool, "name"), notes
	})
}

func (p *printer) resources(result json.RawMessage) {
	p.offers("resources", append(mcp.ItemsAt(result, "resources"), mcp.ItemsAt(result, "resourceTemplates")...), func(r json.RawMessage) (string, []string) {
		return mcp.TextAt(r, "uri") + mcp.TextAt(r, "uriTemplate"), []string{mcp.TextAt(r, "name"), mcp.TextAt(r, "mimeType")}
	})
}

func (p *printer) prompts(result json.RawMessage) {
	p.offers("prompts", mcp.ItemsAt(result, "prompts"), func(prompt json.RawMessage) (name string, notes []string) {
		for _, argument := range mcp.ItemsAt(prompt, "arguments") {
			notes = append(notes, bracketed(mcp.TextAt(argument, "name"), string(mcp.Field(argument, "required")) != "true"))
		}
		return mcp.TextAt(prompt, "name"), notes
	})
}

// offers prints each item under its heading. Descriptions are whole, since a model reads all of them.
func (p *printer) offers(kind string, items []json.RawMessage, heading func(json.RawMessage) (name string, notes []string)) {
	if len(items) == 0 {
		p.line("The server offers no %s.", kind)
	}
	for _, item := range items {
		name, notes := heading(item)
		p.table("", [][]any{{bold.of(name), faint.of(strings.TrimSpace(strings.Join(notes, " ")))}})
		p.prose("    ", strings.TrimSpace(mcp.TextAt(item, "description")))
	}
}

func bracketed(text string, optional bool) string {
	if optional {
		return "[" + text + "]"
	}
	return text
}
