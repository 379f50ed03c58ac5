package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/engine/pin"
	"github.com/mcpform/mcpform/engine/record"
	"github.com/mcpform/mcpform/internal/upstream"
	"github.com/mcpform/mcpform/schema"
)

// Outdated is a pin of which there is news.
type Outdated struct {
	Server  string       `json:"server"`
	Scope   schema.Scope `json:"scope,omitempty"`
	Kind    pin.Kind     `json:"kind"`
	Subject string       `json:"subject"`
	Pinned  string       `json:"pinned"`
	// Wanted is what lock --upgrade would take, and Latest what an edit of the HCL could.
	Wanted string `json:"wanted,omitempty"`
	Latest string `json:"latest,omitempty"`
	// Withdrawn is deprecated, yanked, removed or changed, and Reason the registry's words.
	Withdrawn string `json:"withdrawn,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Outlook is the news of all pins.
type Outlook struct {
	Outdated []Outdated `json:"outdated"`
	// Checked counts the pins, and Unpinned lists the servers that could have one.
	Checked     int       `json:"checked"`
	Unpinned    []string  `json:"unpinned"`
	Diagnostics diag.List `json:"diagnostics"`
}

// Outdated asks the registries about the pinned packages and images, of all servers or the named ones. It writes nothing.
func (w *Workspace) Outdated(ctx context.Context, r Request, names []string) (*Outlook, error) {
	survey, desired, pins, err := w.loadPinned(r)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(desired.Names(), name) && pins.Shared.Get(record.Modules, name) == nil {
			return nil, diag.New(fmt.Sprintf("there is no server %q here", name), diag.Suggest(name, desired.Names()))
		}
	}
	out := &Outlook{Outdated: []Outdated{}, Unpinned: []string{}, Diagnostics: diag.List{}}
	var all []*fetched
	for _, server := range desired.Servers {
		if len(names) > 0 && !slices.Contains(names, server.Name) {
			continue
		}
		for _, f := range w.fetchedBy(server, pins, &out.Diagnostics) {
			if f.pinned.Version != "" {
				all = append(all, f)
			} else if !slices.Contains(out.Unpinned, server.Name) {
				out.Unpinned = append(out.Unpinned, server.Name)
			}
		}
	}
	answers := askEach(all, func(f *fetched) (upstream.News, error) { return f.Since(ctx, f.pinned) })
	for _, f := range all {
		news, err := answers[f]()
		if err != nil {
			out.Diagnostics.Fail(f.server.At(""), fmt.Sprintf("cannot ask about %s of server %q", f.Written, f.server.Name), w.engine.Masker.Message(err.Error()))
			continue
		}
		newer := func(version string) bool { return version != "" && version != f.pinned.Version }
		if out.Checked++; newer(news.Wanted) || newer(news.Latest) || news.Withdrawn != "" {
			out.Outdated = append(out.Outdated, Outdated{f.server.Name, f.server.Scope, f.Kind, f.Written, f.pinned.Version, news.Wanted, news.Latest, news.Withdrawn, news.Reason})
		}
	}
	if len(pins.Shared.Keys(record.Modules)) > 0 {
		out.Diagnostics.Add(w.outdatedModules(ctx, survey, names, out))
	}
	return out, ctx.Err()
}
