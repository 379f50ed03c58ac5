package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpform/mcpform/engine/diag"
	"github.com/mcpform/mcpform/internal/catalog"
	"github.com/mcpform/mcpform/internal/workspace"
)

// CatalogItem is an entry of a catalog, as it is listed. All of its text is the publisher's.
type CatalogItem struct {
	ID          string `json:"id"`
	Version     string `json:"version,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description"`
	Status      string `json:"status,omitempty" enum:"deprecated,deleted"`
	Reason      string `json:"reason,omitempty" doc:"The catalog's word on its status."`
	Catalog     string `json:"catalog"`
}

// CatalogPage is a part of what a search found.
type CatalogPage struct {
	Page[CatalogItem]
	Catalogs    []string  `json:"catalogs" doc:"Those that have a match."`
	Diagnostics diag.List `json:"diagnostics" doc:"Warnings, as of a catalog that cannot be reached."`
}

// CatalogEntry is an entry with the ways to have it.
type CatalogEntry struct {
	CatalogItem
	Name        string       `json:"name" doc:"What the server is called unless the request says."`
	Website     string       `json:"website,omitempty" doc:"Only ever an http or https URL."`
	Ways        []CatalogWay `json:"ways"`
	Diagnostics diag.List    `json:"diagnostics"`
}

// CatalogWay is a package, an image or a remote.
type CatalogWay struct {
	Name       string         `json:"name"`
	Subject    string         `json:"subject"`
	Runs       string         `json:"runs,omitempty" doc:"What would be started or reached, with no optional input. An input stands as <KEY>."`
	Mounts     []string       `json:"mounts,omitempty" doc:"A container's volumes, with every input given."`
	Flags      []string       `json:"flags,omitempty" doc:"A container's other settings, with every input given."`
	SecretArgs []string       `json:"secretArgs,omitempty" doc:"The secret inputs that would be in the server's arguments."`
	Inputs     []CatalogInput `json:"inputs"`
	Notes      []string       `json:"notes,omitempty"`
	Obstacle   string         `json:"obstacle,omitempty" doc:"Why it cannot be installed."`
}

// CatalogInput is a value that an entry leaves to its user.
type CatalogInput struct {
	Key         string   `json:"key"`
	Description string   `json:"description,omitempty"`
	Required    bool     `json:"required"`
	Secret      bool     `json:"secret"`
	Skippable   bool     `json:"skippable,omitempty" doc:"The catalog does not say whether it is needed, so an empty value does."`
	Repeated    bool     `json:"repeated,omitempty"`
	Default     []string `json:"default,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Format      string   `json:"format,omitempty" doc:"number, boolean or filepath."`
}

type catalogQuery struct {
	ListQuery
	Refresh bool `query:"refresh" doc:"Fetch the catalogs whole, and never take a copy."`
}

// CatalogPath names an entry.
type CatalogPath struct {
	ID      string `path:"id" maxLength:"1000" doc:"ID or ID@VERSION." example:"io.github.example/weather"`
	Catalog string `query:"catalog" doc:"One of the catalogs in use, as entries name it. By default, the first that has the id."`
}

func (s *Server) catalogRoutes() {
	route(s, "GET /catalog", "listCatalog", "Browse and search the catalogs", with(s, listCatalog))
	route(s, "GET /catalog/{id}", "getCatalogEntry", "Show an entry, with its inputs", with(s, getCatalogEntry))
	route(s, "POST /catalog/{id}/install", "installCatalogEntry", "Write a block for an entry, and store its secrets", s.installCatalogEntry)
	s.bareSlashes("GET /catalog/{first}/{rest...}", "/catalog/", "")
	s.bareSlashes("POST /catalog/{first}/{rest}/install", "/catalog/", "/install")
}

// bareSlashes passes a request on to its route when a slash in its id is not escaped.
func (s *Server) bareSlashes(pattern, before, after string) {
	s.mux.HandleFunc(strings.Replace(pattern, " ", " "+prefix, 1), func(w http.ResponseWriter, r *http.Request) {
		escaped := r.Clone(r.Context())
		escaped.URL.RawPath = prefix + before + url.PathEscape(r.PathValue("first")+"/"+r.PathValue("rest")) + after
		s.mux.ServeHTTP(w, escaped)
	})
}

func listCatalog(ctx context.Context, w *workspace.Workspace, in *catalogQuery) (*Reply[CatalogPage], error) {
	found, err := w.Search(ctx, workspace.Catalogs{Refresh: in.Refresh}, in.Search, 0)
	if err != nil {
		return nil, catalogFailure(err)
	}
	items, catalogs := make([]CatalogItem, len(found.Entries)), []string{}
	for i, e := range found.Entries {
		if items[i] = catalogItem(e); !slices.Contains(catalogs, e.Catalog) {
			catalogs = append(catalogs, e.Catalog)
		}
	}
	slices.Sort(catalogs)
	in.Search = "" // That has been done, and in more fields than are listed.
	page, err := list(in.ListQuery, items)
	if err != nil {
		return nil, err
	}
	return reply(CatalogPage{page.Body, catalogs, withoutFlags(found.Diagnostics)}, nil)
}

func catalogItem(e *catalog.Entry) CatalogItem {
	return CatalogItem{e.ID, e.Version, e.Title, e.Description, e.Status, e.Reason, e.Catalog}
}

func getCatalogEntry(ctx context.Context, w *workspace.Workspace, in *CatalogPath) (*Reply[CatalogEntry], error) {
	e, err := w.Show(ctx, workspace.Catalogs{Only: in.Catalog}, in.ID)
	if err != nil {
		return nil, catalogFailure(err)
	}
	entry := CatalogEntry{CatalogItem: catalogItem(e.Entry), Name: e.Name(), Ways: []CatalogWay{}, Diagnostics: withoutFlags(e.Diagnostics)}
	if site, err := url.Parse(e.Website); err == nil && site.Host != "" && (site.Scheme == "https" || site.Scheme == "http") {
		entry.Website = site.String()
	}
	for _, way := range e.Ways {
		inputs := make([]CatalogInput, len(way.Inputs))
		for i, in := range way.Inputs {
			inputs[i] = CatalogInput{in.Key, in.Description, in.Required, in.Secret, in.Skippable, in.Repeated, in.Default, in.Choices, in.Format}
		}
		reach := way.Reach()
		entry.Ways = append(entry.Ways, CatalogWay{way.Name, way.Subject, way.Runs, reach.Mounts, reach.Flags, reach.SecretArgs, inputs, way.Notes, way.Obstacle})
	}
	return reply(entry, nil)
}

// catalogFailure tells an entry that is not there from a catalog that cannot be read.
func catalogFailure(err error) error {
	var diags diag.List
	if diags.Add(err); errors.Is(err, workspace.ErrNoEntry) {
		return fail(codeNotFound, withoutFlags(diags))
	}
	return fail(codeUnavailable, withoutFlags(diags))
}

// withoutFlags rewords the advice that only the command line can follow.
func withoutFlags(diags diag.List) diag.List {
	replacer := strings.NewReplacer(
		"Try again later, or name another with --catalog URL or --catalog FILE.", "Check the connection and try again, or start mcpform ui with another catalog in MCPFORM_CATALOG.",
		"Pass --refresh to", "Refresh to", "pass --refresh to", "refresh to", "Look for it with mcpform search WORDS.", "Search the catalog for it.",
		"--set ", "", "\nOn a terminal, mcpform asks for them.", "", "pass --secret-args", "set secretArgs",
	)
	reworded := append(diag.List{}, diags...)
	for i, d := range reworded {
		reworded[i].Detail = replacer.Replace(d.Detail)
	}
	return reworded
}
