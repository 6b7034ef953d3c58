// Ledgerproof verifies the hash-chained ledgers that AI agents write.
package main

import (
	"os"

	"ledgerproof/internal/cli"
)

func main() { os.Exit(cli.Main()) }
