# Both run at every commit: a removed file, or one that file() reads, can put the clients' files out of sync too.
- id: mcpform-check
  name: mcpform check
  description: Fail when the MCP clients' files disagree with mcpform.hcl. It builds mcpform with Go.
  entry: mcpform check --recursive
  language: golang
  pass_filenames: false
  always_run: true

- id: mcpform-check-system
  name: mcpform check
  description: The same, with the mcpform that is on PATH.
  entry: mcpform check --recursive
  language: system
  pass_filenames: false
  always_run: true
