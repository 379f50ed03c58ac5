version: 2
project_name: mcpform

before:
  hooks:
    - go test ./cmd/mcpform -count=1 -run ^TestManual$ -args -manual=../../build

builds:
  - main: ./cmd/mcpform
    env:
      - CGO_ENABLED=0
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags:
      - -trimpath
    ldflags:
      - -s -w -X main.version={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

# The number is that of cmd/mcpform/main.go, so that a snapshot meets the same required_version.
snapshot:
  version_template: 0.3.0-snapshot.{{ .ShortCommit }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: build/man/*, dst: man }
      - { src: build/completions/*, dst: completions }

nfpms:
  - formats: [deb, rpm]
    description: &description MCP servers as code
    homepage: &homepage https://github.com/mcpform/mcpform
    maintainer: The mcpform authors
    license: MIT
    section: devel
    suggests: [git]
    contents:
      - { src: build/man/*, dst: /usr/share/man/man1/, file_info: &readable { mode: 0644 } }
      - { src: build/completions/mcpform.bash, dst: /usr/share/bash-completion/completions/mcpform, file_info: *readable }
      - { src: build/completions/mcpform.fish, dst: /usr/share/fish/vendor_completions.d/mcpform.fish, file_info: *readable }
      - { src: build/completions/_mcpform, dst: /usr/share/zsh/vendor-completions/_mcpform, packager: deb, file_info: *readable }
      - { src: build/completions/_mcpform, dst: /usr/share/zsh/site-functions/_mcpform, packager: rpm, file_info: *readable }
      - { src: LICENSE, dst: /usr/share/doc/mcpform/copyright, packager: deb, file_info: *readable }
      - { src: LICENSE, dst: /usr/share/licenses/mcpform/LICENSE, packager: rpm, file_info: *readable }

# Both manifests are always written to dist. They are pushed only with a token for their repositories.
homebrew_casks:
  - description: *description
    homepage: *homepage
    manpages: [man/mcpform.1]
    completions:
      bash: completions/mcpform.bash
      zsh: completions/_mcpform
      fish: completions/mcpform.fish
    caveats: |
      mcpform is not notarised. If macOS refuses to start it, allow it under Privacy & Security.
    skip_upload: &without_token '{{ if isEnvSet "MANIFESTS_TOKEN" }}auto{{ else }}true{{ end }}'
    repository: { owner: mcpform, name: homebrew-tap, token: "{{ .Env.MANIFESTS_TOKEN }}" }

scoops:
  - description: *description
    homepage: *homepage
    license: MIT
    skip_upload: *without_token
    repository: { owner: mcpform, name: scoop-bucket, token: "{{ .Env.MANIFESTS_TOKEN }}" }

checksum:
  name_template: checksums.txt

release:
  github: { owner: mcpform, name: mcpform }
  prerelease: auto
