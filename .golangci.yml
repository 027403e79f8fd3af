version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unparam
  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing.

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/nodemend/nodemend]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
