package cli

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"ledgerproof/internal/sign"
)

const keyVariable, passwordVariable = "LEDGERPROOF_KEY", "LEDGERPROOF_KEY_PASSWORD"

// identityFlags choose whose key signs.
func identityFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "key", Usage: "use the PKCS#12 or PEM identity in `FILE` (default: your own)", TakesFile: true, EnvVars: []string{keyVariable}},
		fileFlag("cert", "read that key's certificates from `FILE`"),
		fileFlag("key-password-file", "read its password from `FILE` (else from "+passwordVariable+", or a prompt)"),
	}
}

// signFlags are those of every command that signs.
func signFlags() []cli.Flag {
	return append(identityFlags(), textFlag("tsa", "add an RFC 3161 timestamp from the authority at `URL`"))
}

// signer returns the identity to sign with, making the user's own on first use.
// Commands call it before any work, so that a bad certificate is refused at once.
func (s *session) signer(c *cli.Context) (id sign.Identity, err error) {
	if c.String("key") != "" {
		id, err = loadIdentity(c)
	} else if c.IsSet("cert") {
		err = errors.New("--cert needs --key")
	} else {
		id, err = s.ownIdentity()
	}
	if err != nil {
		return id, err
	}
	id.TSA = c.String("tsa")
	return id, id.Validate(time.Now())
}

func loadIdentity(c *cli.Context) (sign.Identity, error) {
	return sign.Load(c.String("key"), c.String("cert"), func() (string, error) { return password(c, "Password of "+c.String("key")) })
}

// defaultSignerName names no person: the user's login name is not ours to publish.
const defaultSignerName = "ledgerproof self-signed identity"

func (s *session) ownIdentity() (sign.Identity, error) {
	path, err := sign.DefaultPath()
	if err != nil {
		return sign.Identity{}, err
	}
	id, created, err := sign.LoadOrCreate(path, defaultSignerName, sign.RSA3072, time.Now())
	if created {
		s.warn("Made a private self-signed identity to sign with: %s", path)
		s.warn("Others trust it with `ledgerproof key export`. To sign as your firm, use --key.")
	}
	return id, err
}

func password(c *cli.Context, prompt string) (string, error) {
	if c.IsSet("key-password-file") {
		return readPassword(c.String("key-password-file"))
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

// trustOf returns whom the user believes: their own identity, --trust and --trust-tsa.
// It never makes an identity.
func trustOf(c *cli.Context) (trust sign.Trust, err error) {
	if trust.Roots, err = certificatesIn(c, "trust"); err != nil {
		return trust, err
	}
	if trust.Authorities, err = certificatesIn(c, "trust-tsa"); err != nil {
		return trust, err
	}
	for _, path := range ownIdentityPaths() {
		// Checking needs no secret, so it never prompts for one.
		id, err := sign.Load(cmp.Or(path, os.DevNull), "", func() (string, error) { return os.Getenv(passwordVariable), nil })
		if err == nil {
			trust = withOwn(trust, id)
		}
	}
	if c.String("key") != "" {
		id, err := loadIdentity(c)
		if err != nil {
			return trust, err
		}
		trust = withOwn(trust, id)
	}
	return trust, nil
}

// ownIdentityPaths lists the identities that are read though no argument names them. Either may be empty.
func ownIdentityPaths() []string {
	path, _ := sign.DefaultPath() // without a home there is no own identity
	return []string{path, os.Getenv(keyVariable)}
}

// withOwn makes an identity the user's own. What the one before signed stays trusted.
func withOwn(trust sign.Trust, id sign.Identity) sign.Trust {
	if isForAnotherPurpose(id.Chain[0]) {
		return trust
	}
	if trust.Own != nil && !trust.Own.IsCA {
		trust.Roots = append(trust.Roots, trust.Own)
	}
	trust.Own = id.Chain[0]
	return trust
}

func certificatesIn(c *cli.Context, flag string) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for _, path := range c.StringSlice(flag) {
		certificates, err := sign.LoadCertificates(path)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
		all = append(all, certificates...)
	}
	if flag == "trust-attester" {
		// These are compared with the signer's certificate, so no chain is built that would show their purpose.
		all = slices.DeleteFunc(all, isForAnotherPurpose)
	}
	return all, nil
}

func isForAnotherPurpose(cert *x509.Certificate) bool { return sign.CheckPurpose(cert) != nil }
