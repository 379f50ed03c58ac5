# Save as .pre-commit-config.yaml, and run pre-commit install.
repos:
  - repo: https://github.com/mcpform/mcpform
    rev: main # pre-commit autoupdate --freeze pins it
    hooks:
      - id: mcpform-check
