package main

import "github.com/spf13/cobra"

func (a *app) trafficCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "traffic", Short: "See, change and replay what passes between clients and servers",
		Example: "  mcpform traffic list\n  mcpform traffic show last",
	}
	return parent(command,
		a.trafficListCommand(), a.trafficShowCommand(), a.trafficExportCommand(), a.trafficImportCommand(), a.trafficRemoveCommand(),
		a.trafficWatchCommand(), a.trafficModeCommand(true), a.trafficModeCommand(false),
		a.trafficHeldCommand(), a.trafficForwardCommand(), a.trafficModifyCommand(), a.trafficDropCommand(),
		a.replayCommand(), a.standInCommand(),
	)
}
