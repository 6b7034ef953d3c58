package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ledgerproof/internal/app"
	"ledgerproof/internal/sign"
)

const keyVariable, passwordVariable = "LEDGERPROOF_KEY", "LEDGERPROOF_KEY_PASSWORD"

// identityFlags choose whose key signs.
func identityFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name:      "key",
			Usage:     "use the PKCS#12 or PEM identity in `FILE` (default: your own)",
			TakesFile: true,
			EnvVars:   []string{keyVariable},
		},
		fileFlag("cert", "read that key's certificates from `FILE`"),
		fileFlag("key-password-file", "read its password from `FILE` (else from "+passwordVariable+", or a prompt)"),
	}
}

// signFlags are those of every command that signs.
func signFlags() []cli.Flag {
	return append(identityFlags(), textFlag("tsa", "add an RFC 3161 timestamp from the authority at `URL`"))
}

func identityOf(c *cli.Context) app.Identity {
	return app.Identity{
		Key:      c.String("key"),
		Cert:     c.String("cert"),
		Password: func() (string, error) { return password(c, "Password of "+c.String("key")) },
	}
}

// signerOf reads signFlags.
func (s *session) signerOf(c *cli.Context) app.Signer {
	return app.Signer{
		Identity: identityOf(c),
		OwnPath:  sign.DefaultPath,
		TSA:      c.String("tsa"),
		Created: func(path string) {
			s.warn("Made a private self-signed identity to sign with: %s", path)
			s.warn("Others trust it with `ledgerproof key export`. To sign as your firm, use --key.")
		},
	}
}

func password(c *cli.Context, prompt string) (string, error) {
	if c.IsSet("key-password-file") {
		return app.ReadPassword(c.String("key-password-file"))
	}
	if secret, set := os.LookupEnv(passwordVariable); set {
		return secret, nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", fmt.Errorf("a password is needed; give it with --key-password-file or in %s", passwordVariable)
	}
	fmt.Fprint(os.Stderr, printable(prompt), ": ")
	defer fmt.Fprintln(os.Stderr)
	secret, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(secret), err
}

func trustFlag() cli.Flag {
	return filesFlag("trust", "trust signers whose certificate is in `FILE`, or is issued by one there")
}

// trustGiven returns whom the user believes.
func trustGiven(c *cli.Context) app.Trust {
	trust := app.Trust{
		Signers:     c.StringSlice("trust"),
		Authorities: c.StringSlice("trust-tsa"),
		Attesters:   c.StringSlice("trust-attester"),
		Named:       identityOf(c),
	}
	// Checking needs no secret, so it never prompts for one.
	unprompted := func() (string, error) { return os.Getenv(passwordVariable), nil }
	for _, path := range ownIdentityPaths() {
		trust.Own = append(trust.Own, app.Identity{Key: path, Password: unprompted})
	}
	return trust
}

// ownIdentityPaths lists the identities that are read though no argument names them.
func ownIdentityPaths() []string {
	path, _ := sign.DefaultPath() // without a home there is no own identity
	return slices.DeleteFunc([]string{path, os.Getenv(keyVariable)}, func(path string) bool { return path == "" })
}
