package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/mcp/probe"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) callCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "call NAME TOOL [KEY=VALUE...]",
		Short: "Call a server's tool",
		Long: `Call a server's tool, and print its result. Each value gets the type that the tool's input schema
gives its key; repeat a key to fill an array. If the tool reports an error, the exit code is 1.`,
		Example: `  mcpform call files read_text_file path=README.md head=10
  mcpform call files search_files --input '{"path": ".", "pattern": "*.go"}' --json`,
		Args: takes(2, -1),
	}
	try := a.trial(command, 2*time.Minute, (*printer).toolResult)
	object := command.Flags().String("input", "", "take the arguments from this `JSON` object, or with - from standard input")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		if *object == "-" {
			piped, err := io.ReadAll(io.LimitReader(os.Stdin, mcp.MaxFrame+1))
			if err != nil {
				return fmt.Errorf("cannot read the input: %w", err)
			} else if len(piped) > mcp.MaxFrame {
				return fmt.Errorf("the input is past the limit of one message, %d MiB", mcp.MaxFrame>>20)
			}
			*object = string(piped)
		}
		input, err := probe.ParseInput(*object, args[2:])
		if err != nil {
			return err
		}
		result, err := try(w, args[0], func(w *workspace.Workspace, ctx context.Context, t workspace.Trial) (json.RawMessage, error) {
			return w.Call(ctx, t, args[1], input)
		})
		if string(mcp.Field(result, "isError")) == "true" {
			a.json = false // The result is the one JSON document.
			return fmt.Errorf("the tool %q reported an error", args[1])
		}
		return err
	})
	return command
}
