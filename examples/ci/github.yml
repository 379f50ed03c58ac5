# Save as .github/workflows/mcpform.yml.
name: mcpform

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # only for the last step
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: mcpform/mcpform@main # pin it to a commit
        with:
          recursive: true
          sarif-file: mcpform.sarif

      # Optional: show the findings in code scanning too.
      - if: ${{ !cancelled() && hashFiles('mcpform.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: mcpform.sarif
          category: mcpform
