package engine

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpform/mcpform/engine/backup"
	"github.com/mcpform/mcpform/engine/client"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/document"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/schema"
)

const (
	ledgerName    = "ledger.json"
	journalName   = "journal.json"
	approvalsName = "approvals.json"
)

// book is all the records, seen as one. Those that a run does not look at are nil.
type book struct {
	*Engine
	lock *record.Lock
	// journal holds the claims of an apply that is under way, or was killed.
	ledger, journal *record.Ledger
	approvals       *record.Approvals
	key             *record.Key
	notes           *live.Notes
	gone            sync.Map // by folder
}

func (s *Survey) openBook() (b *book, err error) {
	b = &book{Engine: s.Engine}
	if !s.Global && slices.Contains(s.Scopes, schema.Project) {
		if b.lock, err = s.readLock(); err != nil {
			return nil, err
		}
	}
	if s.Committed {
		return b, nil
	}
	if b.ledger, err = record.ReadLedger(filepath.Join(s.State, ledgerName)); err != nil {
		return nil, err
	}
	if b.journal, err = record.ReadLedger(filepath.Join(s.State, journalName)); err != nil {
		return nil, err
	}
	if b.notes, err = live.ReadNotes(s.State); err != nil {
		return nil, err
	}
	return b, b.readApprovals()
}

func (s *Survey) readLock() (*record.Lock, error) {
	path := filepath.Join(s.Dir, record.LockName)
	if !s.Checkout.Holds(path) {
		return nil, diag.At(diag.Position{File: record.LockName}, record.LockName+" links to a file outside the repository", "Put the file itself in the repository.")
	}
	return record.ReadLock(path, s.Engine.Clients.ProjectFiles(), s.Resolve)
}

func (b *book) readApprovals() (err error) {
	if b.approvals, err = record.ReadApprovals(filepath.Join(b.State, approvalsName)); err == nil {
		b.key, err = record.ReadKey(b.State)
	}
	return err
}

// lockName returns how mcpform.lock names a target's file, or "" if it cannot.
func (b *book) lockName(t *client.Target) string {
	if name, ok := disk.Within(b.Dir, t.File); ok && t.Scope == schema.Project && b.lock != nil {
		return name
	}
	return ""
}

// claims returns every claim on a target's entries, by name.
func (b *book) claims(t *client.Target) map[string][]record.Claim {
	claims := map[string][]record.Claim{}
	maps.Copy(claims, b.ledger.Claims(t.Place))
	for name, digest := range b.lock.Digests(b.lockName(t)) {
		claims[name] = append([]record.Claim{{Digest: digest, Committed: true}}, claims[name]...)
	}
	return claims
}

// toKeep returns an entry's state for a backup. A claim that only the journal has goes with it, or a restore would disown the entry.
func (b *book) toKeep(t *client.Target, name string, state backup.State) backup.State {
	if journal := b.journal.Claims(t.Place)[name]; len(journal) > 0 {
		if s := b.standing(t, state.Claims, journal, state.Content.Get()); s.journalled {
			if s.mine.Committed {
				s.mine.Dir = ""
			}
			state.Claims = append(slices.DeleteFunc(slices.Clone(state.Claims), b.mine), *s.mine)
		}
	}
	return state
}

// set replaces the claims on some of a target's entries.
func (b *book) set(t *client.Target, claims map[string][]record.Claim) {
	file := b.lockName(t)
	for name, list := range claims {
		digest := ""
		if i := slices.IndexFunc(list, func(c record.Claim) bool { return c.Committed }); i >= 0 {
			digest, list = list[i].Digest, slices.Delete(slices.Clone(list), i, i+1)
		}
		if file != "" {
			b.lock.Set(file, name, digest)
		}
		b.ledger.Set(t.Place, name, list)
	}
}

// mine reports whether a claim is this configuration's. The folder counts too, since a repository's origin can change.
func (b *book) mine(c record.Claim) bool {
	return c.Committed && c.Dir == "" || c.Dir == b.Dir || c.Owner == b.owner() && (!c.Personal || b.lapsed(c))
}

// lapsed reports whether a claim's folder is gone.
func (b *book) lapsed(c record.Claim) bool {
	gone, known := b.gone.Load(c.Dir)
	if !known {
		_, err := os.Stat(c.Dir)
		gone, _ = b.gone.LoadOrStore(c.Dir, os.IsNotExist(err))
	}
	return gone.(bool)
}

// involved reports whether this configuration has claimed anything in a target.
func (b *book) involved(t *client.Target) bool {
	for _, ledger := range []*record.Ledger{b.ledger, b.journal} {
		for _, claims := range ledger.Claims(t.Place) {
			if slices.ContainsFunc(claims, b.mine) {
				return true
			}
		}
	}
	return len(b.lock.Digests(b.lockName(t))) > 0
}

// newClaim returns a claim of this configuration's, without its digest.
func (b *book) newClaim(committed bool) record.Claim {
	if committed {
		return record.Claim{Committed: true}
	}
	return record.Claim{Owner: b.owner(), Dir: b.Dir}
}

func (b *book) digest(normal any, committed bool) string {
	if committed {
		return record.Digest(normal)
	}
	return b.key.Digest(normal)
}

// standing is what the records say of one entry.
type standing struct {
	// mine is nil if this configuration has no claim. journalled says that only the journal has it.
	mine       *record.Claim
	journalled bool
	// others holds the claims of other owners that have not lapsed, and rivals those of them that are not lost.
	others, rivals []record.Claim
	// known says that the entry is as some owner wrote it, and asWritten that this one did.
	known, asWritten bool
	sensitive        []string
	// wrote holds the fields that this configuration wrote, of those that clients also add.
	wrote document.Object
}

// side returns an entry's normal form with what its standing says of its values.
func (s standing) side(normal any) plan.Side {
	return plan.Side{Entry: normal, Known: s.known, Edited: s.mine != nil && !s.known, Sensitive: s.sensitive}
}

// standing judges an entry by its claims, and by those in the journal. found is nil if it is not there.
func (b *book) standing(t *client.Target, claims, journal []record.Claim, found any) (s standing) {
	// A field that clients add by themselves can also have been declared. The digest tells which were.
	matches := func(c record.Claim) bool {
		for _, declared := range t.Choices(found) {
			if found != nil && c.Digest == b.digest(t.Normal(found, declared), c.Committed) {
				if b.mine(c) {
					s.wrote = declared
				}
				return true
			}
		}
		return false
	}
	for _, c := range claims {
		written := matches(c)
		s.known, s.sensitive = s.known || written, append(s.sensitive, c.Sensitive...)
		switch {
		case b.mine(c):
			if s.mine == nil || written {
				s.mine, s.asWritten = &c, written || c.Digest == record.Imported
			}
		case b.lapsed(c):
		case c.Lost:
			s.others = append(s.others, c)
		default:
			s.others, s.rivals = append(s.others, c), append(s.rivals, c)
		}
	}
	for _, c := range journal {
		if s.sensitive = append(s.sensitive, c.Sensitive...); !b.mine(c) || !matches(c) {
			continue
		}
		// The entry was written before the run was killed, so any takeover had been approved.
		s.journalled = s.mine == nil || s.mine.Lost
		s.mine, s.known, s.asWritten = &c, true, true
		s.rivals = slices.DeleteFunc(s.rivals, func(rival record.Claim) bool { return rival.Digest != c.Digest })
	}
	return s
}
