package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpform/mcpform/engine/mask"
)

func exportOf(t *testing.T, text string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, MainFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := Export(Options{Dir: dir, Display: filepath.Base, Allowed: func(string) bool { return true }, Masker: &mask.Masker{}})
	return files[MainFile], err
}

// In each text, what stands between « and » has to give way to the mask, and nothing else may change.
func TestExportHidesSecrets(t *testing.T) {
	server := func(body string) string { return "server \"stdio\" \"a\" {\n" + body + "\n}\n" }
	for name, marked := range map[string]string{
		"by name":             server(`env = { API_KEY = "«hunter2»", LEVEL = "info", "DB_PASSWORD" = «123456» }`),
		"after a flag":        server("args = [\"--password\",\n  \"«hunter2»\", \"--port\", \"80\", \"--token=«abc»\", \"next\"]"),
		"in a URL":            server(`url = "postgres://app:«hunter2»@localhost/${each.key}"`),
		"by shape":            server(`args = ["«ghp_0123456789abcdefghij»"]`),
		"behind an escape":    server(`args = ["«one\nghp_0123456789abcdefghij»"]`),
		"in a heredoc":        server("env = { PASSWORD = <<EOT\n«hunter2»\nEOT\n}"),
		"in a condition":      server(`env = { TOKEN = var.stage == "prod" ? "«hunter2»" : "«hunter3»" }`),
		"defaults":            server(`env = { A = secret("db", "«hunter2»"), B = env("API_TOKEN", "«hunter3»"), C = env("LEVEL", "info"), D = "«$${PASSWORD:-hunter4}»" }`),
		"references":          server(`headers = { Authorization = "Bearer ${env("TOKEN")}", Cookie = secret("jar"), Token = "$${TOKEN}", Key = nonsensitive("public") }`),
		"through a local":     "locals {\n a = \"«hunter2»\"\n b = local.a\n c = { x = \"«xyz»\", y = \"shown\" }\n}\n" + server(`env = { TOKEN = local.b, URL = "https://u:${local.c.x}@h" }`),
		"locals in a circle":  "locals {\n a = local.b\n b = local.a\n}\n" + server(`env = { TOKEN = local.a }`),
		"a sensitive default": "variable \"v\" {\n sensitive = true\n default = { user = \"«me»\", pin = «42», from = env(\"X\") }\n # default = «\"older\"»\n}\n",
		"a plain default":     "variable \"v\" {\n sensitive = false\n default = \"me\"\n}\n",
		"comments": "# was «ghp_0123456789abcdefghij»\n// password: «hunter2»\n/* API_KEY = \"«hunter3»\"\n and «0123456789abcdef01234567» */\n" +
			"# args = [\"-y\", \"--token\",\n#   \"«hunter4»\"]\n# x = secret(\"db\", \"«hunter5»\")\n",
		"a key in a comment": "# «-----BEGIN PRIVATE KEY-----»\n# «MIIE+v/Q»\n# «-----END PRIVATE KEY-----»\n# after\n",
		"said again":         "# I chose «hunter2» once.\n" + server(`env = { PASSWORD = "«hunter2»" }`),
		"plain comments":     "# Declare servers below.\n#   headers = { Authorization = \"Bearer ${env(\"TRACKER_TOKEN\")}\" }\n#   env = { TOKEN = secret(\"github\"), KEY = var.key }\n",
	} {
		t.Run(name, func(t *testing.T) {
			var want strings.Builder
			for part := range strings.SplitSeq(marked, "»") {
				shown, _, hides := strings.Cut(part, "«")
				if want.WriteString(shown); hides {
					want.WriteString(mask.Hidden)
				}
			}
			got, err := exportOf(t, strings.NewReplacer("«", "", "»", "").Replace(marked))
			if err != nil || got != want.String() {
				t.Errorf("got %v\n%s\nwant\n%s", err, got, &want)
			}
		})
	}
}

func TestExportRefusesWhatDoesNotParse(t *testing.T) {
	if got, err := exportOf(t, "locals {\n password = \"hunter2\n}\n"); err == nil || got != "" || !strings.Contains(err.Error(), "mcpform.hcl:2") {
		t.Errorf("got %q, %v", got, err)
	}
}
