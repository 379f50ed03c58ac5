# A team's repository: the platform's servers, and one of its own. See docs/modules.md.

mcpform {
  clients   = ["claude-code", "cursor"]
  exclusive = ["project"]
}

module "platform" {
  # From a repository of its own: "git::https://git.example.com/platform/mcp.git//servers?ref=v1"
  source = "../platform"

  team      = "checkout"
  databases = ["orders", "payments"]
}

server "stdio" "files" {
  command = "npx"
  args    = ["-y", "@modelcontextprotocol/server-filesystem", "."]
}
