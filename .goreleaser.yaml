version: 2
project_name: ledgerproof

before:
  hooks:
    - sh packaging/prepare.sh

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X ledgerproof/internal/cli.release={{ .Version }} -X ledgerproof/internal/cli.commit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - CHANGELOG*
      - docs/*
      - src: packaging/generated/THIRD_PARTY_NOTICES.txt
        strip_parent: true
      - src: packaging/generated/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb]
    # Debian requires the field. Whoever publishes a package names themselves.
    maintainer: '{{ envOrDefault "LEDGERPROOF_MAINTAINER" "ledgerproof" }}'
    section: utils
    description: |-
      Independent verifier for the hash-chained ledgers of AI agents
      It recomputes every hash, says what the result does not cover, and writes
      signed reports and attestations of erasure.
    contents:
      - src: packaging/generated/completions/ledgerproof.bash
        dst: /usr/share/bash-completion/completions/ledgerproof
      - src: packaging/generated/completions/_ledgerproof
        dst: /usr/share/zsh/vendor-completions/_ledgerproof
      - src: packaging/generated/completions/ledgerproof.fish
        dst: /usr/share/fish/vendor_completions.d/ledgerproof.fish
      - src: packaging/generated/THIRD_PARTY_NOTICES.txt
        dst: /usr/share/doc/ledgerproof/THIRD_PARTY_NOTICES.txt
      - src: docs/
        dst: /usr/share/doc/ledgerproof/docs
        type: tree

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# The module has no host yet, so a release ends in dist/.
release:
  disable: true
