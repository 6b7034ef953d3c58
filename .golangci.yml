version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable: [copyloopvar, misspell, nolintlint, unconvert, wastedassign, lll]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    rules:
      - {path: _test\.go, linters: [lll]}
      # A worked example or a struct tag cannot be wrapped.
      - {source: '^//\t|`xml:', linters: [lll]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
