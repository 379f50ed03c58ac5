name: test

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * 1" # Vulnerabilities become known while the code stands still.
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      # With CI=true a test that lacks a real client fails. Those run in the next job.
      - run: CI=false CGO_ENABLED=0 go test -timeout 30m ./...
        shell: bash

  everything:
    name: real clients, Docker, Wine, the console and the linters
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v3
      # Git refuses root a checkout that belongs to another user.
      - run: |
          sudo git config --system --add safe.directory "$GITHUB_WORKSPACE"
          sudo env "PATH=$PATH" "CHROMIUM=$(command -v google-chrome)" .ci/run

  modules:
    name: known vulnerabilities in the modules
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go install golang.org/x/vuln/cmd/govulncheck@v1.11.0
      - run: for system in linux darwin windows; do GOOS=$system govulncheck ./...; done
      - run: npm --prefix web audit --omit=dev

  image:
    name: known vulnerabilities in the image
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build --tag mcpform-console:scan .
      - uses: anchore/scan-action@v7
        with:
          image: mcpform-console:scan
          output-format: table
          severity-cutoff: high
          fail-build: true
