name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false # A release is built from the source alone.
      - name: Compare the tag with the version in the source and the changelog
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "var version = \"$version\"" cmd/mcpform/main.go
          awk -v heading="## $version" '/^## / { wanted = $0 == heading; next } wanted' CHANGELOG.md >"$RUNNER_TEMP/notes.md"
          test -s "$RUNNER_TEMP/notes.md"
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2
          args: release --clean --release-notes ${{ runner.temp }}/notes.md
        env:
          GITHUB_TOKEN: ${{ github.token }}
          MANIFESTS_TOKEN: ${{ secrets.MANIFESTS_TOKEN }}
