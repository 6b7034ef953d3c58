package cli

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
)

func keyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:  "key",
		Usage: "make, show or export the identity that signs",
		Subcommands: []*cli.Command{{
			Name:        "new",
			Usage:       "make a self-signed identity",
			Description: "It becomes your own identity, unless --out names another file. It is stored unencrypted, readable by you alone.",
			Flags: append(outputFlags("store it in `FILE`, for use with --key"), jsonFlag(),
				textFlag("name", "the signer's `NAME`, as reports show it"), textFlag("type", "the `KIND` of key: rsa (default) or ecdsa")),
			Before: noOperands, Action: s.newKey,
		}, {
			Name:   "show",
			Usage:  "show the identity's name, fingerprint and validity",
			Flags:  append(identityFlags(), jsonFlag()),
			Before: noOperands, Action: s.showKey,
		}, {
			Name:        "export",
			Usage:       "print the public certificates, which others give to --trust",
			Description: "With --private, the key goes too, as PKCS#12 under a password.",
			Flags: slices.Concat(identityFlags(), outputFlags("write to `FILE`"),
				[]cli.Flag{switchFlag("private", "export the private key as well; needs --out and a password")}),
			Before: noOperands, Action: s.exportKey,
		}},
	}
}

func noOperands(c *cli.Context) error {
	if c.NArg() > 0 {
		return fmt.Errorf("name files with --key or --out; see `%s --help`", c.Command.HelpName)
	}
	return nil
}

func (s *session) newKey(c *cli.Context) (err error) {
	kind := sign.KeyType(strings.ToLower(cmp.Or(c.String("type"), string(sign.RSA3072))))
	if kind != sign.RSA3072 && kind != sign.P256 {
		return errors.New("--type takes rsa or ecdsa")
	}
	path := c.String("out")
	if path == "" {
		if path, err = sign.DefaultPath(); err != nil {
			return err
		}
	}
	if err := checkPlainName(path); err != nil {
		return err
	}
	if err := scratch.CheckOutput(path, c.Bool("force")); err != nil {
		return fmt.Errorf("%w\nWhat a replaced identity signed is trusted only with its certificate: keep that with `ledgerproof key export`", err)
	}
	id, err := sign.Generate(cmp.Or(c.String("name"), defaultSignerName), kind, time.Now())
	if err == nil {
		err = id.Save(path, c.Bool("force"))
	}
	if err != nil {
		return err
	}
	return s.printIdentity(c, path, id)
}

// existingIdentity returns the identity of --key or the user's own, and never makes one.
func existingIdentity(c *cli.Context) (id sign.Identity, path string, err error) {
	if path = c.String("key"); path != "" {
		id, err = loadIdentity(c)
		return id, path, err
	}
	if c.IsSet("cert") {
		return id, "", errors.New("--cert needs --key")
	}
	if path, err = sign.DefaultPath(); err == nil {
		id, err = sign.Load(path, "", nil)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("you have no identity yet; make one with `ledgerproof key new --name NAME`")
	}
	return id, path, err
}

func (s *session) showKey(c *cli.Context) error {
	id, path, err := existingIdentity(c)
	if err != nil {
		return err
	}
	return s.printIdentity(c, path, id)
}

func (s *session) printIdentity(c *cli.Context, path string, id sign.Identity) error {
	shown := struct {
		File string `json:"file"`
		*signerFacts
		Key          string `json:"key"`
		Certificates int    `json:"certificates"`
		// Problem says why the identity cannot sign today.
		Problem string `json:"problem,omitempty"`
	}{File: path, signerFacts: describeSigner(id.Chain[0]), Key: keyKind(id.Chain[0]), Certificates: len(id.Chain)}
	if err := id.Validate(time.Now()); err != nil {
		shown.Problem = err.Error()
	}
	if c.Bool("json") {
		return s.printJSON(shown)
	}
	s.line("Name         %s", shown.Name)
	s.line("Fingerprint  %s", shown.Fingerprint)
	s.line("Issuer       %s", shown.Issuer)
	s.line("Key          %s", shown.Key)
	s.line("Valid        %s to %s", shown.ValidFrom.Format(time.DateOnly), shown.ValidUntil.Format(time.DateOnly))
	s.line("File         %s", path)
	if shown.Problem != "" {
		s.paragraph("Cannot sign  ", shown.Problem)
	}
	return nil
}

func keyKind(cert *x509.Certificate) string {
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return fmt.Sprintf("RSA-%d", key.N.BitLen())
	case *ecdsa.PublicKey:
		return "ECDSA " + key.Params().Name
	}
	return cert.PublicKeyAlgorithm.String()
}

func (s *session) exportKey(c *cli.Context) error {
	id, _, err := existingIdentity(c)
	if err != nil {
		return err
	}
	if !c.Bool("private") {
		return s.printOrSave(c, id.CertificatesPEM())
	}
	if _, err := required(c, "out"); err != nil {
		return err
	}
	secret, err := password(c, "Password for the exported key")
	if err != nil {
		return err
	}
	if secret == "" {
		return errors.New("the password is empty; a private key is exported only under one")
	}
	bundle, err := id.PKCS12(secret)
	if err != nil {
		return err
	}
	return s.printOrSave(c, bundle)
}
