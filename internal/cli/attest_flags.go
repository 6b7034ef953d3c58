package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
)

// attestationFlags let attestations account for erasures.
func attestationFlags() []cli.Flag {
	return []cli.Flag{
		filesFlag("attestation", "let the attestation in `FILE` account for an erasure"),
		filesFlag("trust-attester", "trust attestations signed with the very certificate in `FILE`"),
	}
}

// addAttestations sets options.Attestations from --attestation.
func addAttestations(c *cli.Context, options *verify.Options) error {
	if !c.IsSet("attestation") {
		if c.IsSet("trust-attester") && c.Command.Name != "check" {
			return errors.New("--trust-attester needs --attestation")
		}
		return nil
	}
	trust, err := trustOf(c)
	if err != nil {
		return err
	}
	attesters, err := certificatesIn(c, "trust-attester")
	if err != nil {
		return err
	}
	attesters = append(attesters, trust.Own)
	for _, path := range c.StringSlice("attestation") {
		a, err := erasure.Read(path)
		if err != nil {
			return fmt.Errorf("--attestation %w", err)
		}
		a.DecideTrust(attesters...)
		options.Attestations = append(options.Attestations, a)
	}
	return nil
}
