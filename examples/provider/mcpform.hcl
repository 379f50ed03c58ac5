# Needs the provider in this folder: see the comment at the top of main.go.
server "npm" "memory" {
  package = "@modelcontextprotocol/server-memory"
  version = "2026.8.31"
  env     = { MEMORY_FILE_PATH = env("MEMORY_FILE", "memory.jsonl") }
}
