package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Describe returns the changes that a backup was made for, masked. For a snapshot, each entry reads as created.
func (s *Survey) Describe(b *backup.Backup) ([]*plan.Change, error) {
	key, err := record.ReadKey(s.State)
	if err != nil {
		return nil, err
	}
	book, changes := &book{Engine: s.Engine, key: key}, []*plan.Change{}
	for _, table := range b.Tables {
		t, err := s.target(table.Place)
		if err != nil {
			return nil, err
		}
		for _, entry := range table.Entries {
			if b.Snapshot {
				entry.Before, entry.After = backup.State{}, entry.Before
			}
			changes = append(changes, book.describe(t, entry))
		}
	}
	for _, o := range b.Objects {
		st := &live.Step{Action: plan.Update, Cause: plan.Config, Scope: o.Scope, Name: o.Name, Before: o.Before, After: o.After}
		if b.Snapshot {
			st.Before, st.After = nil, o.Before
		}
		if st.Before == nil {
			st.Action = plan.Create
		} else if st.After == nil {
			st.Action = plan.Delete
		}
		if i := slices.IndexFunc(s.Runtimes, func(r live.Runtime) bool { return r.Name() == o.Runtime }); i >= 0 {
			changes = append(changes, s.describeObject(s.Runtimes[i], st))
		}
	}
	return changes, nil
}

// Snapshot backs up every entry and file of some clients, and of all that the configuration has written to.
// The caller holds the engine's lock.
func (s *Survey) Snapshot(clients []string, reason string) (*backup.Backup, error) {
	book, err := s.book()
	if err != nil {
		return nil, err
	}
	b := &backup.Backup{Time: time.Now().UTC().Truncate(time.Second), Reason: reason, User: s.User(), Dir: s.Dir, Global: s.Global, Snapshot: true}
	var files []*file
	for _, t := range s.targets {
		if t.Role == client.Stray || !t.Serves(clients) && !book.involved(t) {
			continue
		}
		table, err := s.table(t)
		if err != nil {
			return nil, err
		}
		kept, claims := backup.Table{Place: t.Place}, book.claims(t)
		for _, node := range table.Members() {
			kept.Entries = append(kept.Entries, backup.Entry{Name: node.Key, Before: book.toKeep(t, node.Key, backup.State{Content: contentOf(node), Claims: claims[node.Key]})})
		}
		if f := s.files[t.File]; f.stored.Exists() && !slices.Contains(files, f) {
			files, b.Files = append(files, f), append(b.Files, backup.File{Place: t.Place, Existed: true})
		}
		b.Tables = append(b.Tables, kept)
	}
	objects, _ := s.Objects() // It fails only as the book does.
	for _, o := range objects {
		b.Objects = append(b.Objects, backup.Object{Runtime: o.Runtime.Name(), Endpoint: o.Runtime.Endpoint(), Scope: o.Spec.Scope, Name: o.Spec.Name, Before: &o.State})
	}
	err = s.Backups.Begin(b)
	var copying errgroup.Group
	for i, f := range files {
		copying.Go(func() error { return f.stored.Keep(s.Backups.Copy(b, i)) })
	}
	if err = errors.Join(err, copying.Wait()); err == nil {
		err = s.Backups.Save(b)
	}
	if err != nil {
		_ = s.Backups.Remove(b.ID)
		return nil, fmt.Errorf("cannot write a backup: %w", err)
	}
	_, _ = s.Backups.Prune(backup.KeepCount, backup.KeepBytes)
	return b, nil
}

// For returns the engine of the configuration that made a backup.
func (e *Engine) For(b *backup.Backup) (*Engine, error) {
	if b.Dir == e.Dir && b.Global == e.Global {
		return e, nil
	}
	options := e.Options
	options.Dir, options.Start, options.Global = b.Dir, b.Dir, b.Global
	if !disk.Exists(b.Dir) && slices.ContainsFunc(b.Tables, func(t backup.Table) bool { return t.Scope == schema.Project && len(t.Entries) > 0 }) {
		return New(options), diag.New(fmt.Sprintf("backup %s is of the project in %s, which is gone", b.ID, e.Display(b.Dir)),
			"mcpform backup show "+b.ID+" says where its copies of the files are.")
	}
	return New(options), nil
}
