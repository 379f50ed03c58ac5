version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    # Imports run one way: cmd, internal, engine, schema; and providers, schema.
    depguard:
      rules:
        schema:
          files: ["${base-path}/schema/**"]
          allow:
            - github.com/mcpform/mcpform/schema
          list-mode: lax
          deny:
            - pkg: github.com/mcpform/mcpform
              desc: schema is shared by everything, so it imports nothing of ours
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/providers
              desc: the engine reaches providers only through the plugin protocol
            - pkg: github.com/mcpform/mcpform/internal
              desc: internal is built on the engine
        providers:
          files: ["${base-path}/providers/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/engine
              desc: providers know only the schema and the SDK
    # misspell has no locale, since prose is UK English and identifiers may be US.
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # Their harness closes each response when the test ends.
      - path: internal/console/.*_test\.go
        linters: [bodyclose]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/mcpform/mcpform

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
