package workspace

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/config"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/plan"
)

// Backup is what may be shown of a backup.
type Backup struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
	User   string    `json:"user"`
	// Configuration is the folder of the configuration that made it.
	Configuration string   `json:"configuration"`
	Servers       []string `json:"servers"`
	Size          int64    `json:"size"`
	// Snapshot says that it was made on request, and not before a change.
	Snapshot bool `json:"snapshot"`
	// Copies gives the place of each whole earlier file, and Changes what was done. Only ShowBackup fills them.
	Copies  map[string]string `json:"copies,omitempty"`
	Changes []*plan.Change    `json:"changes,omitempty"`
}

func (w *Workspace) summarize(b *backup.Backup) *Backup {
	names := []string{}
	for _, table := range b.Tables {
		for _, entry := range table.Entries {
			names = append(names, entry.Name)
		}
	}
	for _, object := range b.Objects {
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return &Backup{ID: b.ID, Time: b.Time, Reason: b.Reason, User: b.User, Configuration: w.engine.Display(b.Dir),
		Servers: slices.Compact(names), Size: w.engine.Backups.Size(b.ID), Snapshot: b.Snapshot}
}

// Backups lists this user's backups, the newest first. One that cannot be read gives a warning.
func (w *Workspace) Backups() ([]*Backup, diag.List) {
	list, diags := []*Backup{}, diag.List{}
	ids := w.engine.Backups.IDs()
	summaries, errs := make([]*Backup, len(ids)), make([]error, len(ids))
	each(len(ids), true, func(i int) {
		b, err := w.engine.Backups.Outline(ids[i])
		if errs[i] = err; err == nil {
			summaries[i] = w.summarize(b)
		}
	})
	for i, err := range errs {
		if err == nil {
			list = append(list, summaries[i])
		} else if !errors.Is(err, backup.ErrNotFound) {
			diags.AddWarning(err)
		}
	}
	return list, diags
}

// NoBackupError says that no backup has the id that was asked for.
type NoBackupError struct{ error }

// Unwrap gives the advice.
func (e NoBackupError) Unwrap() error { return e.error }

// findBackup returns the backup with an id, or for "" this configuration's newest.
func (w *Workspace) findBackup(id string) (*backup.Backup, error) {
	store := w.engine.Backups
	if id != "" {
		b, err := store.Load(id)
		if errors.Is(err, backup.ErrNotFound) {
			return nil, NoBackupError{diag.New(fmt.Sprintf("there is no backup %q", id), "mcpform backup list shows those that there are.")}
		}
		return b, err
	}
	for _, id := range store.IDs() {
		// One that cannot be read may be the newest of ours, so an older one must not be taken for it.
		if b, err := store.Load(id); err == nil && b.Dir == w.engine.Dir || err != nil && !errors.Is(err, backup.ErrNotFound) {
			return b, err
		}
	}
	return nil, diag.New("there is no backup of the configuration in "+w.engine.Display(w.engine.Dir), "mcpform backup list shows those of all configurations; name one by its id.")
}

// ShowBackup returns a backup with its changes, masked.
func (w *Workspace) ShowBackup(id string) (*Backup, error) {
	b, err := w.findBackup(id)
	if err != nil {
		return nil, err
	}
	e, _ := w.engine.For(b) // Showing it needs no project.
	shown := w.summarize(b)
	shown.Copies = map[string]string{}
	for i, file := range b.Files {
		if path := e.Backups.Copy(b, i); disk.Exists(path) {
			shown.Copies[e.DisplayPlace(file.Place)] = e.Display(path)
		}
	}
	shown.Changes, err = e.Survey(engine.Selection{}).Describe(b)
	return shown, err
}

// CreateBackup backs up the clients' files as they are now.
func (w *Workspace) CreateBackup(reason string) (*Backup, error) {
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	clients := w.engine.Clients.Names()
	if w.found {
		c, _ := config.Parse(w.engine.ConfigOptions()) // A broken configuration is a good time for a backup.
		clients = c.Clients
	}
	b, err := w.engine.Survey(engine.Selection{}).Snapshot(clients, reason)
	if err != nil {
		return nil, err
	}
	return w.summarize(b), nil
}

// PruneBackups removes the oldest backups until at most count are left, in at most the given bytes.
func (w *Workspace) PruneBackups(count int, bytes int64) (removed []string, err error) {
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	return w.engine.Backups.Prune(count, bytes)
}

// Restore puts back what a backup holds. With no id, it takes this configuration's newest.
func (w *Workspace) Restore(id string, r engine.Restoration, skip []string, approval Approval) (*Result, error) {
	makePlan, owner, err := w.restoring(id, r, skip)
	if err != nil {
		return nil, err
	}
	result, err := w.carryOut(makePlan, approval)
	if err == nil && !result.Empty() {
		result.HCLDiffers = owner.wouldChange(result.Changes, skip)
	}
	return result, err
}

// wouldChange reports whether an apply would write any of some entries again.
func (w *Workspace) wouldChange(entries []*plan.Change, skip []string) bool {
	r := Request{Selection: engine.Selection{Skip: skip}}
	for _, c := range entries {
		if !slices.Contains(r.Scopes, c.Scope) {
			r.Scopes = append(r.Scopes, c.Scope)
		}
	}
	p, err := w.Plan(r)
	return err == nil && slices.ContainsFunc(p.Changes, func(next *plan.Change) bool {
		return next.Action != plan.Adopt && next.Action != plan.Forget &&
			slices.ContainsFunc(entries, func(c *plan.Change) bool { return c.Server == next.Server && c.Scope == next.Scope })
	})
}

// restoring finds a backup, and returns how to plan its restore, and the configuration that made it.
func (w *Workspace) restoring(id string, r engine.Restoration, skip []string) (func() (*engine.Plan, error), *Workspace, error) {
	err := w.checkSkipped(skip)
	if err != nil {
		return nil, nil, err
	}
	if r.Backup, err = w.findBackup(id); err != nil {
		return nil, nil, err
	}
	e, err := w.engine.For(r.Backup)
	if err != nil {
		return nil, nil, err
	}
	owner := w.at(e.Dir)
	owner.engine = e
	return func() (*engine.Plan, error) { return e.Survey(engine.Selection{Skip: skip}).Restore(r) }, owner, nil
}
