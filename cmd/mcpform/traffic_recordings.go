package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/internal/traffic"
	"github.com/mcpform/mcpform/internal/workspace"
)

func (a *app) trafficListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your recordings, the newest first", Example: "  mcpform traffic list", Args: takes(0, 0)}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, _ []string) error {
		recordings, diags := w.Recordings()
		switch a.diagnostics(diags); {
		case a.json:
			a.out.json(map[string]any{"recordings": recordings})
			return nil
		case len(recordings) == 0:
			a.out.line("There are no recordings yet. mcpform proxy makes them, and so does record = true on a server.")
			return nil
		}
		rows := [][]any{headings("ID", "STARTED", "MESSAGES", "SIZE", "STATE", "SERVER")}
		for _, r := range recordings {
			rows = append(rows, []any{bold.of(r.ID), r.StartedAt.Local().Format(time.DateTime), r.Count, size(r.Size), recordingState(r), abridged(cmp.Or(r.Server.Name, r.ReachedBy()), 60)})
		}
		a.out.table("", rows)
		return nil
	})
	return command
}

func recordingState(r *traffic.Recording) tinted {
	switch state := r.State(); {
	case r.Imported:
		return cyan.of(state)
	case r.Live:
		return green.of(state)
	case state != "ended":
		return yellow.of(state)
	default:
		return plain.of(state)
	}
}

func (a *app) trafficExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export ID", Short: "Write a recording as one JSON document", Args: takes(1, 1),
		Long:    "Write a recording as one JSON document. Known secrets are replaced by their names; all else that passed is in it.",
		Example: "  mcpform traffic export last -o session.json",
	}
	a.alwaysJSON(command)
	file := command.Flags().StringP("out", "o", "", "write to `FILE`, which only you can read, and not to standard output")
	command.RunE = a.with(func(w *workspace.Workspace, args []string) error {
		r, err := w.Recording(args[0])
		switch {
		case err != nil:
			return err
		case *file != "" && *file != "-":
			return exportTo(a.path(*file), r)
		case term.IsTerminal(int(os.Stdout.Fd())):
			return r.Export(&escaping{to: a.out})
		}
		return r.Export(a.out)
	})
	return command
}

// exportTo replaces a file only with a whole export. A pipe or a device is written to.
func exportTo(path string, r *traffic.Recording) (err error) {
	var file *os.File
	info, missing := os.Stat(path)
	direct := missing == nil && !info.Mode().IsRegular()
	if direct {
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else {
		path = disk.Resolve(path)
		file, err = os.CreateTemp(filepath.Dir(path), ".mcpform-export-*")
	}
	if err == nil {
		if err = cmp.Or(r.Export(file), file.Close()); err == nil && !direct {
			err = os.Rename(file.Name(), path)
		}
		if err != nil && !direct {
			_ = os.Remove(file.Name())
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, disk.Cause(err))
	}
	return nil
}

// escaping makes lines of JSON safe for a terminal.
type escaping struct {
	to      io.Writer
	partial []byte
}

func (e *escaping) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end == 0 {
		e.partial = append(e.partial, p...)
		return len(p), nil
	}
	_, err := io.WriteString(e.to, escape(string(e.partial)+string(p[:end]), "\n"))
	e.partial = append(e.partial[:0], p[end:]...)
	return len(p), err
}

func (a *app) trafficImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import FILE", Short: "Add an exported recording to yours", Args: takes(1, 1),
		Long:    "Add an exported recording to yours, whole or not at all. It runs nothing. FILE may be - for standard input.",
		Example: "  mcpform traffic import session.json",
	}
	a.flags(command)
	command.RunE = a.with(func(w *workspace.Workspace, args []string) (err error) {
		file, name, err := a.input(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		r, err := w.ImportRecording(name, file)
		if err == nil && a.json {
			a.out.json(r)
		} else if err == nil {
			a.out.line("Imported %s as %s.", count(int(r.Count), "message"), bold.of(r.ID))
		}
		return err
	})
	return command
}

func (a *app) trafficRemoveCommand() *cobra.Command {
	command := &cobra.Command{Use: "rm (ID... | --all)", Aliases: []string{"remove"}, Short: "Remove recordings", Example: "  mcpform traffic rm last"}
	a.flags(command)
	all := command.Flags().Bool("all", false, "remove all that are not being written")
	command.RunE = a.with(func(w *workspace.Workspace, ids []string) error {
		if *all == (len(ids) > 0) {
			return diag.New("traffic rm takes ids, or --all", "mcpform traffic list shows the recordings.")
		}
		if *all {
			recordings, diags := w.Recordings()
			a.diagnostics(diags)
			for _, r := range recordings {
				if r.Live {
					a.note("%s stays, since it is being written.", r.ID)
				} else {
					ids = append(ids, r.ID)
				}
			}
		}
		return a.each("Removed", "removed", ids, w.RemoveRecording)
	})
	return command
}
