package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/mcp"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/traffic/control"
	"github.com/mcpform/mcpform/internal/traffic/screen"
	"github.com/mcpform/mcpform/internal/workspace"
)

// ruleFlags adds the flags that say what is held, and returns how to read them.
func ruleFlags(command *cobra.Command) func() (*control.Rule, error) {
	var rule control.Rule
	command.Flags().StringSliceVar(&rule.Methods, "method", nil, "hold the messages of `METHOD`, which may end in *")
	command.Flags().StringSliceVar(&rule.Tools, "tool", nil, "hold the calls of `TOOL`, which may end in *, and their answers")
	direction := command.Flags().String("direction", "", "hold only what goes in this `DIRECTION`: client_to_server or server_to_client")
	return func() (*control.Rule, error) {
		rule.Direction = traffic.Direction(*direction)
		return &rule, checkDirection(rule.Direction)
	}
}

func directions() []string { return []string{string(traffic.ToServer), string(traffic.ToClient)} }

func checkDirection(d traffic.Direction) error {
	if d == "" {
		return nil
	}
	return oneOf("direction", string(d), directions())
}

// interception is ruleFlags for a proxy, which has no rule without --intercept.
func interception(command *cobra.Command) func() (*control.Rule, error) {
	on, rule := command.Flags().Bool("intercept", false, "hold messages for mcpform traffic: all, or those of --method, --tool and --direction"), ruleFlags(command)
	return func() (*control.Rule, error) {
		if *on {
			return rule()
		}
		if given := command.Flags().Changed; given("method") || given("tool") || given("direction") {
			return nil, diag.New("--method, --tool and --direction go with --intercept", "")
		}
		return nil, nil
	}
}

// steering runs a command on the running proxies.
func (a *app) steering(f func(c control.Client, args []string) error) func(*cobra.Command, []string) error {
	return a.with(func(w *workspace.Workspace, args []string) error {
		c := w.Control()
		c.Skipped = func(err error) { a.note("%s %v", yellow.of("Warning:"), err) }
		return f(c, args)
	})
}

func (a *app) trafficModeCommand(hold bool) *cobra.Command {
	command := &cobra.Command{
		Use: "passthrough [PROXY...]", Short: "Have running proxies forward what they hold, and hold no more",
		Long:    "Switch running proxies to passthrough: all, or those with the given ids or servers. What they hold is forwarded, in order.",
		Example: "  mcpform traffic passthrough",
	}
	rule := func() (*control.Rule, error) { return nil, nil }
	if hold {
		command.Use, command.Short, rule = "intercept [PROXY...]", "Have running proxies hold messages", ruleFlags(command)
		command.Long = "Have running proxies hold messages: all proxies, or those with the given ids or servers. The rule replaces the one before, and what it would not hold is forwarded."
		command.Example = "  mcpform traffic intercept files --tool write_file --direction client_to_server"
	}
	a.flags(command)
	command.RunE = a.steering(func(c control.Client, args []string) error {
		r, err := rule()
		if err != nil {
			return err
		}
		c.Only = args
		proxies, forwarded, err := c.Intercept(r)
		if !a.json {
			a.did("Forwarded", "forwarded", forwarded, nil)
			a.proxies(proxies)
		} else if err == nil {
			a.out.json(map[string]any{"proxies": proxies, "forwarded": append([]string{}, forwarded...)})
		}
		return err
	})
	return command
}

func (a *app) proxies(proxies []control.Proxy) {
	var rows [][]any
	for _, p := range proxies {
		rows = append(rows, []any{bold.of(p.ID), p.Server, faint.of(fmt.Sprint("pid ", p.PID)), p.Mode()})
	}
	a.out.table("", rows)
}

func (a *app) trafficHeldCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "held [ID]", Short: "List the held messages, or print one",
		Long:    "List the messages that running proxies hold, the oldest first. With an ID, print that message alone, as JSON to edit.",
		Example: "  mcpform traffic held --wait 30s --json\n  mcpform traffic held kqz4 > message.json", Args: takes(0, 1),
	}
	a.flags(command)
	wait := periodFlag(command, "wait", 0, "wait this much `TIME` for a message, and fail if none is held by then")
	only := command.Flags().StringSlice("proxy", nil, "cover only the `PROXY` with this id or server")
	command.RunE = a.steering(func(c control.Client, args []string) error {
		if c.Only = *only; len(args) == 1 {
			m, err := c.Message(args[0])
			if err == nil {
				a.out.json(m.Raw)
			}
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), *wait)
		defer cancel()
		messages := c.Await(ctx)
		switch c.Skipped = nil; {
		case len(messages) == 0 && *wait > 0:
			return fmt.Errorf("no message was held within %s", *wait)
		case a.json:
			a.out.json(map[string]any{"proxies": c.Proxies(), "messages": messages})
		case len(messages) > 0:
			var rows [][]any
			for _, m := range messages {
				rows = append(rows, []any{bold.of(m.ID), m.Server, screen.Arrow(m.Direction), m.Kind, m.Title(), faint.of(m.Summary)})
			}
			a.out.table("", rows)
		default:
			if proxies := c.Proxies(); len(proxies) == 0 {
				a.out.line("Nothing is held, and no proxy is running.")
			} else {
				a.out.line("Nothing is held.")
				a.proxies(proxies)
			}
		}
		return nil
	})
	return command
}

// settle ends the hold of each message, and goes on after one that is not held.
func (a *app) settle(done, key string, ids []string, f func(id string) error) error {
	return a.each(done, key, ids, func(id string) (string, error) { return id, f(id) })
}

func (a *app) trafficForwardCommand() *cobra.Command {
	command := &cobra.Command{Use: "forward (ID... | --all)", Short: "Let held messages go on as they are", Example: "  mcpform traffic forward kqz4"}
	a.flags(command)
	all := command.Flags().Bool("all", false, "forward all that is held, in order")
	only := command.Flags().StringSlice("proxy", nil, "with --all: cover only the `PROXY` with this id or server")
	command.RunE = a.steering(func(c control.Client, args []string) error {
		if c.Only = *only; *all == (len(args) > 0) {
			return errors.New("forward takes the ids of messages, or --all")
		} else if !*all {
			return a.settle("Forwarded", "forwarded", args, c.Forward)
		}
		ids := c.ForwardAll()
		if a.did("Forwarded", "forwarded", ids, nil); len(ids) == 0 && !a.json {
			a.out.line("Nothing is held.")
		}
		return nil
	})
	return command
}

func (a *app) trafficDropCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "drop ID...", Short: "Drop held messages; whoever waits for an answer gets an error", Example: "  mcpform traffic drop kqz4", Args: takes(1, -1),
		RunE: a.steering(func(c control.Client, args []string) error { return a.settle("Dropped", "dropped", args, c.Drop) }),
	}
	a.flags(command)
	return command
}

func (a *app) trafficModifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "modify ID", Short: "Send an edit in the place of a held message",
		Long:    "Send the JSON on standard input in the place of a held message. An edit that is not JSON-RPC, or that changes the id, is refused, and the message stays held.",
		Example: "  mcpform traffic held kqz4 | jq '.params.arguments.path = \"b.txt\"' | mcpform traffic modify kqz4", Args: takes(1, 1),
	}
	a.flags(command)
	path := command.Flags().String("file", "", "read the edit from `FILE`")
	command.RunE = a.steering(func(c control.Client, args []string) (err error) {
		source := cmp.Or(*path, "-")
		if source == "-" && interactive() {
			return diag.New("modify takes the edit on standard input, or from --file", "To edit in $EDITOR, use mcpform traffic watch.")
		}
		input, _, err := a.input(source)
		if err != nil {
			return err
		}
		defer func() { _ = input.Close() }()
		edit, err := io.ReadAll(io.LimitReader(input, mcp.MaxFrame+1))
		if err != nil {
			return err
		}
		return a.settle("Modified and forwarded", "modified", args, func(id string) error { return c.Modify(id, edit) })
	})
	return command
}
