package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup",
		Short: "List, show, create and prune backups",
		Long:  "Every apply, destroy and restore makes a backup first. It holds the entries that changed and the whole earlier files.",
		Example: `  mcpform backup list
  mcpform backup show 20270102-093000`,
	}
	return parent(command, a.backupListCommand(), a.backupShowCommand(), a.backupCreateCommand(), a.backupPruneCommand())
}

func (a *app) backupListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your backups, the newest first", Example: "  mcpform backup list", Args: takes(0, 0)}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		backups, diags := w.Backups()
		switch a.diagnostics(diags); {
		case a.json:
			a.out.json(map[string]any{"backups": backups})
			return nil
		case len(backups) == 0:
			a.out.line("There are no backups yet.")
			return nil
		}
		rows := [][]any{headings("ID", "REASON", "USER", "SIZE", "CONFIGURATION", "SERVERS")}
		for _, b := range backups {
			rows = append(rows, []any{bold.of(b.ID), b.Reason, b.User, size(b.Size), b.Configuration, some(b.Servers)})
		}
		a.out.table("", rows)
		return nil
	})
	return command
}

func size(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%d kB", (bytes+999)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func (a *app) backupShowCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "show [ID]", Short: "Show a backup, by default this configuration's newest, with secrets masked",
		Example: "  mcpform backup show 20270102-093000", Args: takes(0, 1),
	}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		b, err := w.ShowBackup(append(args, "")[0])
		if err != nil {
			return err
		}
		if a.json {
			a.out.json(b)
			return nil
		}
		rows := [][]any{{"backup", bold.of(b.ID)}, {"made", b.Time.Local().Format(time.DateTime + " MST")}, {"reason", b.Reason}, {"user", b.User}, {"configuration", b.Configuration}}
		for _, file := range slices.Sorted(maps.Keys(b.Copies)) {
			rows = append(rows, []any{"copy of " + file, b.Copies[file]})
		}
		a.out.table("", rows)
		a.out.line("\n%s\n", map[bool]string{true: "It holds these entries:", false: "It was made before these changes:"}[b.Snapshot])
		a.out.changes(b.Changes)
		return nil
	})
	return command
}

func (a *app) backupCreateCommand() *cobra.Command {
	command := &cobra.Command{Use: "create", Short: "Back up the clients' files now", Example: `  mcpform backup create --reason "before the upgrade"`, Args: takes(0, 0)}
	a.flags(command)
	reason := command.Flags().String("reason", "manual", "say why, in `TEXT` that backup list shows")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		b, err := w.CreateBackup(*reason)
		if err == nil && a.json {
			a.out.json(b)
		} else if err == nil {
			a.out.line("Backup %s holds %s.", bold.of(b.ID), count(len(b.Servers), "server"))
		}
		return err
	})
	return command
}

func (a *app) backupPruneCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "prune", Short: "Remove old backups", Example: "  mcpform backup prune --keep 10", Args: takes(0, 0),
		Long: "Remove the oldest backups. Every apply does that too, with the defaults. The newest is never removed for its size.",
	}
	a.flags(command)
	keep := command.Flags().Int("keep", backup.KeepCount, "keep at most `N` backups")
	megabytes := command.Flags().Int64("max-size", backup.KeepBytes/1e6, "keep at most `MB` megabytes")
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		if *keep < 0 || *megabytes < 0 {
			return errors.New("--keep and --max-size cannot be negative")
		}
		removed, err := w.PruneBackups(*keep, min(*megabytes, 1e12)*1e6)
		if err == nil && a.json {
			a.out.json(map[string]any{"removed": append([]string{}, removed...)})
		} else if err == nil {
			a.out.line("Removed %s.", count(len(removed), "backup"))
		}
		return err
	})
	return command
}
