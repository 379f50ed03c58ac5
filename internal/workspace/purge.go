package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine"
	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/disk"
	"github.com/mcpform/mcpform/engine/live"
	"github.com/mcpform/mcpform/engine/plan"
)

// PurgeRequest says what to remove from this machine.
type PurgeRequest struct {
	// Kinds is empty for all.
	Kinds []string
	// Skip names the providers whose objects are left as they are.
	Skip []string
	// BreakServers goes on although servers stop working.
	BreakServers bool
}

// Purge is what mcpform keeps on this machine, of the kinds that were asked for. Everything in it may be shown.
type Purge struct {
	FormatVersion int     `json:"format_version"`
	Kinds         []*Kept `json:"kinds"`
	// Dependents lists the servers that still need mcpform.
	Dependents []Dependent `json:"dependents"`
	// Missing lists the checkouts that are not there, and whose entries or objects go although their kinds were not named.
	Missing []string `json:"missing"`
	// Removed says that the purge has been carried out. What has stayed all the same is an error in Diagnostics.
	Removed     bool      `json:"removed"`
	Diagnostics diag.List `json:"diagnostics"`

	// plans make the changes that are not the removal of a file, in turn.
	plans []func() (*engine.Plan, error)
	// owners lists the folders of the configurations that those plans take from, and holders those that have secrets.
	owners, holders []string
}

// Kept is all of one kind.
type Kept struct {
	Kind  string   `json:"kind"`
	About string   `json:"about"`
	Bytes int64    `json:"bytes"`
	Paths []string `json:"paths"`
	// Items names each entry, live object and secret.
	Items []string `json:"items"`
}

// Breaks reports whether a server would stop working, or might.
func (p *Purge) Breaks() bool {
	return len(p.Missing) > 0 || slices.ContainsFunc(p.Dependents, func(d Dependent) bool { return len(d.Needs) > 0 })
}

// PlanPurge lists what a purge would remove. It writes nothing.
func (w *Workspace) PlanPurge(r PurgeRequest) (*Purge, error) {
	if err := cmp.Or(w.requireHome(), w.checkSkipped(r.Skip)); err != nil {
		return nil, err
	}
	for _, name := range r.Kinds {
		if !slices.Contains(PurgeKinds(), name) {
			return nil, diag.New(fmt.Sprintf("there is no kind %q", name), diag.Suggest(name, PurgeKinds()))
		}
	}
	p := &Purge{FormatVersion: plan.FormatVersion, Kinds: []*Kept{}, Dependents: []Dependent{}, Missing: []string{}, Diagnostics: diag.List{}}
	notes, unread := w.wholeMachine().Managed()
	var going []string
	for _, kind := range purgeKinds() {
		skipped := slices.ContainsFunc(r.Skip, func(provider string) bool { return w.runtime(provider) != nil && w.kindOf(provider) == kind.name })
		if skipped || len(r.Kinds) > 0 && !slices.Contains(r.Kinds, kind.name) {
			continue
		}
		// The way out of records that cannot be read is to purge the ledger alone.
		if unread != nil && (kind.name == kindEntries || kind.name == kindContainers || kind.name == kindGateways) {
			return nil, unread
		}
		k := &Kept{Kind: kind.name, About: kind.about, Paths: []string{}, Items: []string{}}
		for _, path := range w.pathsOf(kind) {
			for _, part := range w.ownParts(path) {
				k.Paths, k.Bytes = append(k.Paths, w.engine.Display(part)), k.Bytes+measure(part)
			}
		}
		if err := w.itemise(p, k, notes); err != nil {
			return nil, err
		}
		if len(k.Paths)+len(k.Items) > 0 {
			p.Kinds, going = append(p.Kinds, k), append(going, k.Kind)
		}
	}
	// Nothing tells a checkout that was removed from one that was renamed, or whose disk is away.
	for _, dir := range sortedSet(p.owners) {
		if len(r.Kinds) == 0 && !disk.Exists(dir) {
			p.Missing = append(p.Missing, w.engine.Display(dir))
		}
	}
	for _, dir := range sortedSet(p.holders) {
		if !disk.Exists(dir) {
			p.Diagnostics.Warn(diag.Position{}, w.engine.Display(dir)+" is not there, so it is not known whether its servers need its secrets", "")
		}
	}
	dependents, warnings := w.dependents(going, notes, p.holders)
	p.Dependents, p.Diagnostics = append(p.Dependents, dependents...), append(p.Diagnostics, warnings...)
	return p, nil
}

func (m *machine) runtime(name string) live.Runtime {
	if i := slices.IndexFunc(m.base.Runtimes, func(r live.Runtime) bool { return r.Name() == name }); i >= 0 {
		return m.base.Runtimes[i]
	}
	return nil
}

// itemise names what a kind has beside files, and notes the plans that remove it.
func (w *Workspace) itemise(p *Purge, k *Kept, notes []live.Note) error {
	var plans []func() (*engine.Plan, error)
	switch k.Kind {
	case kindEntries:
		plans = append(plans, func() (*engine.Plan, error) { return w.wholeMachine().Abandoned() })
	case kindSecrets:
		items, err := w.store().List()
		if err != nil {
			p.Diagnostics.Warn(diag.Position{}, "the secret store cannot be opened, so its secrets are not listed", "mcpform secret list says why.")
		}
		for _, item := range items {
			k.Items = append(k.Items, fmt.Sprintf("%s (%s)", item.Name, w.engine.Display(cmp.Or(item.Checkout(), "global"))))
			if item.Checkout() != "" {
				p.holders = append(p.holders, item.Checkout())
			}
		}
	case kindContainers:
		for _, name := range w.docker.Orphans() {
			k.Items = append(k.Items, "container "+name)
		}
	}
	var dirs []string
	for _, note := range notes {
		if dir, runtime := note.Claim.Dir, w.runtime(note.Runtime); runtime != nil && w.kindOf(note.Runtime) == k.Kind && !slices.Contains(dirs, dir) {
			dirs, plans = append(dirs, dir), append(plans, func() (*engine.Plan, error) {
				return w.at(dir).engine.Survey(engine.Selection{}).Dismantle(runtime)
			})
		}
	}
	p.owners = append(p.owners, dirs...)
	for _, makePlan := range plans {
		made, err := makePlan()
		if err != nil {
			return err
		}
		p.Diagnostics, p.owners = append(p.Diagnostics, made.Diagnostics...), append(p.owners, made.Claimants()...)
		for _, c := range made.Changes {
			k.Items = append(k.Items, purgeItem(c))
		}
	}
	k.Items, p.plans = append([]string{}, sortedSet(k.Items)...), append(p.plans, plans...)
	return nil
}

func purgeItem(c *plan.Change) string {
	switch {
	case len(c.Clients) > 0:
		return fmt.Sprintf("%s in %s (%s)", c.Server, c.Target, c.Reason)
	case c.Transport == "container", c.Transport == "profile":
		return c.Transport + " " + c.Summary
	}
	return c.Transport + " " + c.Server
}

// Purge removes what mcpform keeps on this machine. show is called with the list, and then ask, unless that is nil.
func (w *Workspace) Purge(r PurgeRequest, show func(*Purge), ask func() error) (*Purge, error) {
	shown, err := w.PlanPurge(r)
	if err != nil {
		return nil, err
	}
	refuse := func(p *Purge) error {
		if r.BreakServers || !p.Breaks() {
			return nil
		}
		if len(p.Missing) > 0 {
			return diag.New("this would remove the servers of "+strings.Join(p.Missing, ", ")+", which may only have been moved or unmounted",
				"Nothing has been removed. To keep them, run apply --adopt and then eject where the checkout is now. If it is gone for good, first run mcpform purge entries containers gateways, or pass --break-servers.")
		}
		return diag.New("this would stop servers from working", "Nothing has been removed. Eject them first, name other kinds, or pass --break-servers.")
	}
	if show(shown); len(shown.Kinds) == 0 && w.pathsOf(purgeKind{state: housekeeping()}) == nil {
		return shown, nil
	}
	if err = refuse(shown); err == nil && ask != nil && len(shown.Kinds) > 0 {
		err = ask()
	}
	if err != nil {
		return nil, err
	}
	unlock, err := w.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	p, err := w.PlanPurge(r)
	if err != nil {
		return nil, err
	}
	if refuse(p) != nil || !slices.EqualFunc(shown.Kinds, p.Kinds, func(a, b *Kept) bool { return a.Kind == b.Kind && slices.Equal(a.Items, b.Items) }) {
		return nil, diag.New("something changed after the list was shown", "Nothing has been removed. Run the command again to see the new list.")
	}
	if err := w.removeObjects(p); err != nil {
		return nil, err
	}
	for _, kind := range purgeKinds() {
		// A backup that the removals have just made goes with the others.
		if kind.name == "backups" && (len(r.Kinds) == 0 || slices.Contains(r.Kinds, kind.name)) || p.has(kind.name) {
			w.removeFiles(p, kind)
		}
	}
	foreign, err := w.tidyAway(unlock)
	for _, path := range foreign {
		p.Diagnostics.Warn(diag.Position{}, w.engine.Display(path)+" stays, since it is not known to be mcpform's", "")
	}
	p.Removed = true
	return p, err
}

func (p *Purge) has(kind string) bool {
	return slices.ContainsFunc(p.Kinds, func(k *Kept) bool { return k.Kind == kind })
}

// removeObjects removes all that is not a file of mcpform's. It stops at a failure, while the records still say what is where.
func (w *Workspace) removeObjects(p *Purge) error {
	if p.has(kindContainers) {
		if err := w.docker.RemoveOrphans(w.options.Context); err != nil {
			return err
		}
	}
	for _, makePlan := range p.plans {
		made, err := makePlan()
		if err == nil {
			_, err = made.Apply()
		}
		if err != nil {
			return err
		}
		for _, left := range made.Outcome("").Left {
			p.Diagnostics.Fail(diag.Position{}, left, "The next purge tries again.")
		}
	}
	if p.has(kindGateways) {
		return w.gateway.StopAll()
	}
	return nil
}

func (w *Workspace) removeFiles(p *Purge, kind purgeKind) {
	for _, path := range w.pathsOf(kind) {
		reason, link := w.inUse(path), isLink(path)
		var err error
		// Without the store nothing would say which of the keyring's items is its key.
		if reason == "" && !link && filepath.Base(path) == kindSecrets {
			err = w.store().DropKey()
		}
		if reason == "" && err == nil {
			for _, part := range w.ownParts(path) {
				err = cmp.Or(err, removeTree(part))
			}
			_ = os.Remove(path) // If it holds something of the user's, it stays.
		}
		switch {
		case err != nil:
			p.Diagnostics.Fail(diag.Position{}, fmt.Sprintf("cannot remove %s: %v", w.engine.Display(path), err), "Mend that, and purge again.")
		case reason != "":
			p.Diagnostics.Fail(diag.Position{}, w.engine.Display(path)+" stays, since "+reason, "Purge again when that has ended.")
		case link:
			p.Diagnostics.Warn(diag.Position{}, w.engine.Display(path)+" was a link, so what it led to stays", "")
		}
	}
}
