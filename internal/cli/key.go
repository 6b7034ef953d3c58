package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
	"ledgerproof/internal/sign"
)

func keyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:  "key",
		Usage: "make, show or export the identity that signs",
		Subcommands: []*cli.Command{{
			Name:  "new",
			Usage: "make a self-signed identity",
			Description: "It becomes your own identity, unless --out names another file. " +
				"It is stored unencrypted, readable by you alone.",
			Flags: append(outputFlags("store it in `FILE`, for use with --key"), jsonFlag(),
				textFlag("name", "the signer's `NAME`, as reports show it"),
				textFlag("type", "the `KIND` of key: rsa (default) or ecdsa")),
			Before: noOperands,
			Action: s.newKey,
		}, {
			Name:   "show",
			Usage:  "show the identity's name, fingerprint and validity",
			Flags:  append(identityFlags(), jsonFlag()),
			Before: noOperands,
			Action: s.showKey,
		}, {
			Name:        "export",
			Usage:       "print the public certificates, which others give to --trust",
			Description: "With --private, the key goes too, as PKCS#12 under a password.",
			Flags: slices.Concat(identityFlags(), outputFlags("write to `FILE`"),
				[]cli.Flag{switchFlag("private", "export the private key as well; needs --out and a password")}),
			Before: noOperands,
			Action: s.exportKey,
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
	request := app.NewKeyRequest{
		Name:   c.String("name"),
		Type:   sign.KeyType(strings.ToLower(cmp.Or(c.String("type"), string(sign.RSA3072)))),
		Output: outputOf(c),
	}
	if request.Type != sign.RSA3072 && request.Type != sign.P256 {
		return errors.New("--type takes rsa or ecdsa")
	}
	if !c.IsSet("out") {
		if request.Output.Path, err = sign.DefaultPath(); err != nil {
			return err
		}
	}
	shown, err := app.NewKey(request)
	if err != nil {
		return err
	}
	return s.printKey(c, shown)
}

func (s *session) showKey(c *cli.Context) error {
	shown, err := app.ShowKey(s.signerOf(c))
	if err != nil {
		return suggestNewKey(err)
	}
	return s.printKey(c, shown)
}

func suggestNewKey(err error) error {
	if errors.Is(err, app.ErrNoIdentity) {
		return fmt.Errorf("%w; make one with `ledgerproof key new --name NAME`", err)
	}
	return err
}

func (s *session) printKey(c *cli.Context, shown *app.KeyFacts) error {
	if c.Bool("json") {
		return s.printJSON(shown)
	}
	s.line("Name         %s", shown.Name)
	s.line("Fingerprint  %s", shown.Fingerprint)
	s.line("Issuer       %s", shown.Issuer)
	s.line("Key          %s", shown.Key)
	s.line("Valid        %s to %s", shown.ValidFrom.Format(time.DateOnly), shown.ValidUntil.Format(time.DateOnly))
	s.line("File         %s", shown.File)
	if shown.Problem != "" {
		s.paragraph("Cannot sign  ", shown.Problem)
	}
	return nil
}

func (s *session) exportKey(c *cli.Context) error {
	request := app.ExportKeyRequest{Signer: s.signerOf(c)}
	if c.Bool("private") {
		if _, err := required(c, "out"); err != nil {
			return err
		}
		request.Password = func() (string, error) { return password(c, "Password for the exported key") }
	}
	exported, err := app.ExportKey(request)
	if err != nil {
		return suggestNewKey(err)
	}
	return s.printOrSave(c, exported)
}
