package main

import "github.com/spf13/cobra"

func (a *app) trafficCommand() *cobra.Command {
	command := &cobra.Command{Use: "traffic", Short: "See, change and replay what passes between clients and servers"}
	for _, sub := range []*cobra.Command{
		// One a line.
	} {
		command.AddCommand(sub)
	}
	return command
}
