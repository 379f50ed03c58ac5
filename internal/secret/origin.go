package secret

import (
	"strings"

	"github.com/mcpform/mcpform/engine/repo"
)

// followOrigins gives the secrets that were set before their checkout had an origin the one that it has now,
// so that its other clones have them too. It leaves one whose name that origin has already.
func (c *contents) followOrigins() {
	origins := map[string]string{}
	for i, e := range c.entries {
		checkout, unpublished := strings.CutPrefix(string(e.Repository), "\x00")
		if !unpublished {
			continue
		}
		origin, known := origins[checkout]
		if !known {
			if found := repo.Find(checkout); found.Main == checkout {
				origin = found.Origin()
			}
			origins[checkout] = origin
		}
		if origin != "" && c.index(Repository(origin, ""), e.Name) < 0 {
			c.entries[i].Repository, c.followed = []byte(Repository(origin, checkout)), true
		}
	}
}
