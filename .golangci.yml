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
    - revive # Its default rules include package-comments: each package says what it is for.
    - unconvert
    - unparam
  settings:
    # The layers of docs/architecture.md, from the top. Each rule that matches a file holds for it.
    depguard:
      rules:
        fronts:
          files: ["${base-path}/{internal,engine}/**", "!$test"]
          deny:
            - pkg: github.com/mcpform/mcpform/providers
        actions:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{console,report}/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/internal/console
            - pkg: github.com/mcpform/mcpform/internal/report
        services:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{console,report,workspace}/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/internal/workspace
            - pkg: github.com/mcpform/mcpform/engine$
        plumbing:
          files: ["${base-path}/internal/{guard,mcp,process,idle,secret,logfile}/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/internal/launch
            - pkg: github.com/mcpform/mcpform/internal/container
            - pkg: github.com/mcpform/mcpform/internal/gateway
            - pkg: github.com/mcpform/mcpform/internal/upstream
            - pkg: github.com/mcpform/mcpform/internal/catalog
            - pkg: github.com/mcpform/mcpform/internal/traffic
            - pkg: github.com/mcpform/mcpform/internal/login
            - pkg: github.com/mcpform/mcpform/internal/history
        engine:
          files: ["${base-path}/engine/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/internal
        parts:
          files: ["${base-path}/engine/*/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/engine$
        formats:
          files: ["${base-path}/engine/{launcher,profile,toolpin,pin,dockerrun,document,mask,repo,disk,diag}/**", "!$test"]
          deny:
            - pkg: github.com/mcpform/mcpform/engine/importer
            - pkg: github.com/mcpform/mcpform/engine/config
            - pkg: github.com/mcpform/mcpform/engine/module
            - pkg: github.com/mcpform/mcpform/engine/policy
            - pkg: github.com/mcpform/mcpform/engine/host
            - pkg: github.com/mcpform/mcpform/engine/live
            - pkg: github.com/mcpform/mcpform/engine/backup
            - pkg: github.com/mcpform/mcpform/engine/record
            - pkg: github.com/mcpform/mcpform/engine/plan
            - pkg: github.com/mcpform/mcpform/engine/client
        providers:
          files: ["${base-path}/{providers,schema}/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/internal
            - pkg: github.com/mcpform/mcpform/engine
        schema:
          files: ["${base-path}/schema/**"]
          deny:
            - pkg: github.com/mcpform/mcpform/providers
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
