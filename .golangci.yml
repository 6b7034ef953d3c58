version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable: [copyloopvar, misspell, nolintlint, unconvert, wastedassign]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
