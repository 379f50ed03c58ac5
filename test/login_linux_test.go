package test

import (
	"path/filepath"
	"testing"
)

// TestLoginConforms runs the official suite's scenarios for a client's authorisation, but not those of extensions.
func TestLoginConforms(t *testing.T) {
	suite := tool(t, ".bin/conformance")
	isolated(t, func() {
		program, err := binary()
		must(t, err)
		driver, err := filepath.Abs(filepath.Join("testdata", "login-driver.mjs"))
		must(t, err)
		p := newMachine(t).newProject("shop")
		for _, scenario := range []string{
			"metadata-default", "metadata-var1", "metadata-var2", "metadata-var3", "metadata-issuer-mismatch", "resource-mismatch",
			"basic-cimd", "pre-registration", "authorization-server-migration",
			"scope-from-www-authenticate", "scope-from-scopes-supported", "scope-omitted-when-undefined", "scope-step-up", "scope-retry-limit",
			"token-endpoint-auth-basic", "token-endpoint-auth-post", "token-endpoint-auth-none",
			"2025-03-26-oauth-metadata-backcompat", "2025-03-26-oauth-endpoint-fallback", "offline-access-scope", "offline-access-not-supported",
			"iss-supported", "iss-not-advertised", "iss-supported-missing", "iss-wrong-issuer", "iss-unexpected", "iss-normalized",
		} {
			run := p.thirdParty(suite, "client", "--scenario", "auth/"+scenario, "--command", "node "+driver+" "+program)
			contains(t, run.exits(0)+run.stderr.String(), " 0 failed, 0 warnings")
		}
	})
}
