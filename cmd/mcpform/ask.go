package main

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/internal/workspace"
)

// autoApprove adds -y to a command that asks.
func autoApprove(command *cobra.Command) *bool {
	return command.Flags().BoolP("auto-approve", "y", false, "do not ask")
}

// approval adds -y to a command, and returns how its plan gets approved.
func (a *app) approval(command *cobra.Command, question string) func() workspace.Approval {
	yes := autoApprove(command)
	return func() workspace.Approval {
		// What nobody is shown, nobody has accepted.
		approval := workspace.Approval{ShowsUnseen: *yes || interactive(), Show: func(p *plan.Plan) {
			if a.diagnostics(p.Diagnostics); *yes || interactive() {
				a.console().unseen(p.Unseen)
			}
			if !a.json || !*yes {
				a.console().plan(p, "")
			}
		}}
		if !*yes {
			approval.Ask = func(p *plan.Plan) error {
				if p.Empty() {
					return a.confirm("Accept these entries?")
				}
				return a.confirm(question)
			}
		}
		return approval
	}
}

// console is where text goes that a person is to read before deciding: standard output, unless that is for JSON.
func (a *app) console() *printer {
	if a.json {
		return a.errs
	}
	return a.out
}

func interactive() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// confirm asks before anything is written.
func (a *app) confirm(question string) error { return a.confirmBefore("written", question) }

// confirmBefore asks before anything is written, started or sent. Any answer but yes is no.
func (a *app) confirmBefore(done, question string) error {
	if !interactive() {
		return diag.New("this needs approval, and there is no terminal to ask on", "Nothing has been "+done+". Pass --auto-approve (-y) to go ahead without asking.")
	}
	// The command may be catching Ctrl-C already, and then nothing else would end the wait.
	ctx, stop := untilInterrupted()
	defer stop()
	a.prompt("\n%s [y/N] ", question)
	typed := make(chan string, 1)
	go func() {
		answer, _ := readLine(os.Stdin)
		typed <- strings.ToLower(answer)
	}()
	select {
	case <-ctx.Done():
		a.note("")
		return errInterrupted
	case answer := <-typed:
		if answer != "y" && answer != "yes" {
			return errors.New("cancelled; nothing has been " + done)
		}
		return nil
	}
}

// prompt prints text on standard error, after the results so far.
func (a *app) prompt(format string, args ...any) {
	_ = a.out.Flush()
	a.errs.print(format, args...)
	_ = a.errs.Flush()
}

// readLine reads no further than the line's end, since the next question may read in another way.
func readLine(r io.Reader) (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			return strings.TrimSpace(string(line)), err
		}
	}
}

func (a *app) readSecret(name string) (string, error) {
	if !interactive() {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, 2<<20)) // The store refuses less than this.
		value := strings.TrimSuffix(strings.TrimSuffix(string(data), "\n"), "\r")
		return strings.TrimPrefix(value, "\uFEFF"), err // PowerShell's pipe adds that.
	}
	a.prompt("Value of %s (it is not shown): ", name)
	data, err := term.ReadPassword(int(os.Stdin.Fd()))
	a.note("")
	return string(data), err
}
