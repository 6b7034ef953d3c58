package cli

import (
	"github.com/urfave/cli/v2"

	"ledgerproof/verify"
)

// These serve the commands that do their work here and not in app.

func checkPlainOutput(c *cli.Context, path string) error { return outputOf(c).At(path).CheckPlain() }

func showProgress(*verify.Options) (erase func()) { return progress.erase }
