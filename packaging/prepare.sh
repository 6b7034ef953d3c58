#!/bin/sh
# Writes the files that a release ships beside the binary. Run it in the module's root.
set -eu
out=packaging/generated
mkdir -p "$out/completions"
go run ./packaging/notices "$out/THIRD_PARTY_NOTICES.txt"
for pair in bash:ledgerproof.bash zsh:_ledgerproof fish:ledgerproof.fish powershell:ledgerproof.ps1; do
  # The flags of the release build, so that the two share compiled packages.
  CGO_ENABLED=0 go run -trimpath . completion "${pair%%:*}" >"$out/completions/${pair#*:}"
done
