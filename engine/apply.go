package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

// Apply carries out a plan: all of it, or none. The caller holds the engine's lock, and no other
// mcpform has written since the plan's survey. It returns the backup's id, or "" if there was nothing to keep.
//
// Everything slow happens first and side by side: the backup's manifest, and each file's new content,
// synced beside it. Then the live objects come up, and then the renames: the journal, the clients' files, and last the records.
func (p *Plan) Apply() (id string, err error) {
	s := p.survey
	p.sweep()
	if err := p.prepareObjects(); err != nil {
		return "", err
	}
	var kept *backup.Backup
	prepare := []func() error{}
	if p.worthKeeping() {
		if kept, err = p.newBackup(); err != nil {
			return "", fmt.Errorf("cannot write a backup, so nothing has been written: %w", err)
		}
		prepare = append(prepare, func() error { return p.saveBackup(kept) })
	}
	journal, records := p.records()
	all := slices.Concat(journal, p.outputs, records)
	for _, o := range all {
		defer func() { o.staged.Discard() }()
		prepare = append(prepare, o.failing(o.stage))
	}
	if p.book.ledger.Changed() || p.book.approvals.Changed() {
		prepare = append(prepare, p.book.key.Save)
	}
	undo := func() []string { return nil }
	if err = together(prepare); err == nil {
		undo, err = p.beginObjects()
	}
	for _, group := range [][]*output{journal, p.outputs, records} {
		var commits []func() error
		for _, o := range group {
			commits = append(commits, o.failing(func() error { return o.locked(s.State, o.commit) }))
		}
		if err == nil {
			err = together(commits)
		}
	}
	if err != nil {
		return "", p.rollBack(all, undo, kept, err)
	}
	p.finishObjects()
	p.settleJournal()
	_, _ = s.Backups.Prune(backup.KeepCount, backup.KeepBytes) // What is left over goes next time.
	if kept == nil {
		return "", nil
	}
	return kept.ID, nil
}

// sweep clears up after a killed run.
func (p *Plan) sweep() {
	files := []*disk.File{p.book.ledger.File}
	if p.book.lock != nil {
		files = append(files, p.book.lock.File)
	}
	// That run may have been for clients that this one is not.
	for _, t := range p.survey.targets {
		if t.Scope != schema.Project || p.survey.Checkout.HoldsResolved(t.Resolved()) {
			files = append(files, &disk.File{Real: t.Resolved()})
		}
	}
	disk.Sweep(files...)
}

func (o *output) failing(f func() error) func() error {
	return func() error {
		if err := f(); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.name, err)
		}
		return nil
	}
}

func (p *Plan) newBackup() (*backup.Backup, error) {
	s := p.survey
	b := &backup.Backup{Time: time.Now().UTC().Truncate(time.Second), Reason: p.reason, User: s.User(), Dir: s.Dir, Global: s.Global, WholeFile: len(p.Replaced) > 0, Objects: p.changedObjects()}
	for _, st := range p.steps {
		if st.change == nil {
			continue
		}
		if len(b.Tables) == 0 || b.Tables[len(b.Tables)-1].Key() != st.target.Key() {
			b.Tables = append(b.Tables, backup.Table{Place: st.target.Place})
		}
		table := &b.Tables[len(b.Tables)-1]
		table.Entries = append(table.Entries, backup.Entry{Name: st.Name, Before: p.book.toKeep(st.target, st.Name, st.Before), After: st.After})
	}
	for _, o := range p.outputs {
		b.Files = append(b.Files, backup.File{Place: o.file.targets[0].Place, Existed: o.stored.Exists()})
	}
	err := s.Backups.Begin(b)
	for i, o := range p.outputs {
		o.backup = s.Backups.Copy(b, i)
	}
	return b, err
}

func (p *Plan) saveBackup(b *backup.Backup) error {
	for i, o := range p.outputs {
		// Conflict markers are not worth putting back unasked.
		if !o.file.conflicted {
			b.Files[i].Written = checksum(o.pieces...)
		}
	}
	if err := p.survey.Backups.Save(b); err != nil {
		return fmt.Errorf("cannot write a backup: %w", err)
	}
	return nil
}

// records enters the steps in the book, and returns the files that are to be written before and after the clients'.
func (p *Plan) records() (journal, records []*output) {
	b := p.book
	claims := map[*client.Target]map[string][]record.Claim{}
	for _, st := range p.steps {
		t := st.target
		if claims[t] == nil {
			claims[t] = map[string][]record.Claim{}
		}
		claims[t][st.Name] = st.After.Claims
		// The old claim stays in its record until the end, so the journal needs only the new one.
		if i := slices.IndexFunc(st.After.Claims, b.mine); i >= 0 && st.After.Content != nil && st.writes() {
			claim := st.After.Claims[i]
			claim.Dir = b.Dir
			b.journal.Set(t.Place, st.Name, append(slices.Clip(b.journal.Claims(t.Place)[st.Name]), claim))
		}
	}
	for t, byName := range claims {
		b.set(t, byName)
	}
	if b.journal.Changed() {
		journal = append(journal, recordOutput(b.Display(b.journal.File.Path), b.journal.File, b.journal.Encode, 0o600))
	}
	if b.lock.Changed() {
		records = append(records, recordOutput(record.LockName, b.lock.File, b.lock.Encode, 0o644))
	}
	if b.ledger.Changed() {
		records = append(records, recordOutput(b.Display(b.ledger.File.Path), b.ledger.File, b.ledger.Encode, 0o600))
	}
	for _, t := range p.shown {
		b.approvals.Add(t.owner, t.digest)
	}
	if b.approvals.Changed() {
		records = append(records, recordOutput(b.Display(b.approvals.File.Path), b.approvals.File, b.approvals.Encode, 0o600))
	}
	return journal, records
}

// settleJournal drops the claims that the records now have. If that fails they stay, and say only what is true.
func (p *Plan) settleJournal() {
	b := p.book
	settle := func(t *client.Target, name string) {
		b.journal.Set(t.Place, name, slices.DeleteFunc(slices.Clone(b.journal.Claims(t.Place)[name]), b.mine))
	}
	for _, t := range p.covered {
		for name := range b.journal.Claims(t.Place) {
			settle(t, name)
		}
	}
	for _, st := range p.steps {
		if !slices.Contains(p.covered, st.target) {
			settle(st.target, st.Name)
		}
	}
	if b.journal.Changed() {
		_ = disk.Write(b.journal.File.Path, b.journal.Encode(), 0o600)
	}
}

// rollBack takes back what was committed, the last first, and words the failure.
func (p *Plan) rollBack(outputs []*output, undoObjects func() []string, kept *backup.Backup, cause error) error {
	s := p.survey
	var stuck []string
	for i, o := range slices.Backward(outputs) {
		// The journal goes first and comes back last, and only if everything else has.
		if !o.done || i == 0 && o.file == nil && stuck != nil {
			continue
		}
		if err := o.locked(s.State, o.undo); err != nil {
			stuck = append(stuck, fmt.Sprintf("%s (%v)", o.name, err))
		}
	}
	summary, rest, _ := strings.Cut(cause.Error(), "\n")
	failure := func(advice string) error { return diag.KindOf(cause).Mark(diag.New(summary, advice)) }
	if worded, ok := errors.AsType[diag.List](cause); ok {
		rest = strings.TrimSpace(rest + "\n" + worded[0].Detail)
	}
	if left := undoObjects(); left != nil && stuck == nil {
		if kept != nil {
			_ = s.Backups.Remove(kept.ID)
		}
		return failure(strings.TrimSpace(fmt.Sprintf("%s\nEvery file is as it was, but this could not be put back: %s.\nOnce the cause is mended, mcpform apply clears up.", rest, strings.Join(left, ", "))))
	} else if stuck = append(stuck, left...); stuck != nil && kept != nil {
		return failure(strings.TrimSpace(fmt.Sprintf("%s\nThese had been written, and could not be put back: %s.\nOnce the cause is mended, run mcpform apply to finish, or mcpform restore %s to go back.",
			rest, strings.Join(stuck, ", "), kept.ID)))
	}
	// A write in place that failed may have torn its file, and then the backup is the only good copy.
	if kept != nil && !slices.ContainsFunc(p.outputs, func(o *output) bool { return !o.done && o.staged.Torn() }) {
		_ = s.Backups.Remove(kept.ID)
		if len(kept.Objects) > 0 {
			rest += "\nWhat ran before runs again."
		}
		return failure(strings.TrimSpace(rest + "\nEvery file is as it was."))
	} else if kept != nil {
		return failure(fmt.Sprintf("It could only be written in place, and may be damaged. Put it back with mcpform restore %s --whole-file.", kept.ID))
	}
	return failure(rest)
}
