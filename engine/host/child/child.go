// Package child says how a provider's process is started, and can start the built-in one ahead of need.
//
// It imports nothing that os does not, so that Go initialises it long before the libraries.
package child

import "os"

// Environment returns the only variables that a provider inherits: the rest may hold secrets.
func Environment() []string {
	env := []string{}
	for _, name := range []string{"PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
