# Two servers from npm, and a made-up remote one. From this folder, run: mcpform plan

locals {
  release = "2026.8.31"
}

server "stdio" "files" {
  description = "Reads and writes the files of this project."
  command     = "npx"
  args        = ["-y", "@modelcontextprotocol/server-filesystem@${local.release}", "."]
}

server "stdio" "memory" {
  description = "Remembers things between conversations."
  command     = "npx"
  args        = ["-y", "@modelcontextprotocol/server-memory@${local.release}"]
}

# env() is a reference: the client reads the variable, and no token reaches a file.
server "http" "tracker" {
  url     = "https://mcp.example.com/mcp"
  headers = { Authorization = "Bearer ${env("TRACKER_TOKEN")}" }
}
