package cli

import (
	"fmt"
	"os"
	"slices"

	"ledgerproof/internal/app"

	"github.com/urfave/cli/v2"
)

// attestationFlags let attestations account for erasures.
func attestationFlags() []cli.Flag {
	return []cli.Flag{
		filesFlag("attestation", "let the attestation in `FILE` account for an erasure"),
		filesFlag("trust-attester", "trust attestations signed with the very certificate in `FILE`"),
	}
}

func searchFlags() []cli.Flag {
	return []cli.Flag{
		fileFlag("subjects-file", "read the person's identifiers from `FILE`, one on each line"),
		keysFlag("exclude", "take the match `KEY` of a dry run for somebody else"),
	}
}

func keysFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; may be repeated"}
}

func searchOf(c *cli.Context) app.Search {
	return app.Search{
		SubjectsFile: c.String("subjects-file"),
		Excluded:     c.StringSlice("exclude"),
		Arguments:    os.Args[1:],
	}
}

// recheckFlags are those that check has for an attestation.
func recheckFlags() []cli.Flag {
	before := fileFlag("before", "repeat an attestation's comparison with the earlier export in `FILE`")
	return append(searchFlags(), before)
}

// erasureFlags are those of attest and anonymize.
func erasureFlags() []cli.Flag {
	request := fileFlag("request", "record the declared facts in `FILE`; `attest --request-template` prints the form")
	checking := slices.DeleteFunc(checkFlags(), func(f cli.Flag) bool { return f.Names()[0] == "rotated" })
	return slices.Concat(searchFlags(), []cli.Flag{request}, checking, signFlags(), []cli.Flag{jsonFlag()})
}

func (s *session) erasingOf(c *cli.Context) (app.Erasing, error) {
	for _, flag := range []string{"subjects-file", "request"} {
		if c.IsSet(flag) && c.String(flag) == "" {
			return app.Erasing{}, fmt.Errorf("--%s needs a file", flag)
		}
	}
	checking, err := checkingOf(c)
	return app.Erasing{
		Checking:    checking,
		Search:      searchOf(c),
		RequestFile: c.String("request"),
		Output:      outputOf(c),
		Signer:      s.signerOf(c),
		Program:     version(),
	}, err
}
