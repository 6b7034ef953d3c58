package cli

import (
	"crypto/x509"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
)

// These serve the commands that do their work here and not in app.

type (
	signedClaim = app.SignedClaim
	redoneWork  = app.RedoneWork
	trustFacts  = app.TrustFacts
)

func judgeSignature(c *cli.Context, path, kind string, sig *sign.Signature) (*app.SignedFile, error) {
	return trustGiven(c).CheckSignature(path, kind, sig)
}

func certificatesIn(c *cli.Context, _ string) ([]*x509.Certificate, error) {
	return trustGiven(c).AttesterCertificates()
}

func (s *session) signer(c *cli.Context) (sign.Identity, error) { return s.signerOf(c).Load() }

func (s *session) signedOutput(c *cli.Context) (*scratch.Output, sign.Identity, error) {
	out, err := requiredOutput(c)
	if err != nil {
		return nil, sign.Identity{}, err
	}
	return out.StartSigned(s.signerOf(c))
}

func checkPlainName(path string) error { return app.CheckPlainName(path) }

func checkPlainOutput(c *cli.Context, path string) error { return outputOf(c).At(path).CheckPlain() }

func showProgress(*verify.Options) (erase func()) { return progress.erase }

func trustOf(c *cli.Context) (sign.Trust, error) { return trustGiven(c).Load() }
