package report

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/verify/ledger"
)

var plainArgument = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// ShellLine quotes arguments for a POSIX shell.
func ShellLine(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = either(plainArgument.MatchString(arg), arg, "'"+strings.ReplaceAll(arg, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

func (c *composer) redoing() section {
	s := section{
		title:  "Redoing the work",
		sheet:  "Signature",
		blocks: []block{fact("Program", "ledgerproof "+c.Program.Version)},
	}
	if c.Program.SHA256 != "" {
		s.add(fact("Its SHA-256", digest(c.Program.SHA256)))
	}
	s.add(declaration("Run at", formatTime(c.Time)), fact("Result digest", digest(c.ResultDigest)),
		remark("The PDF, the workbook and report.json carry this one digest. "+
			"It covers the digests of the inputs, and each ledger's verdict, counts, "+
			"head and findings, but no name or wording, so the same inputs give the same digest."))
	if c.MaskIDs {
		s.add(fact("Masked ids", "A record's id is replaced by # and its position, and a run's by a number in the "+
			"order of first appearance."))
	}
	if len(c.Command) > 0 {
		s.add(heading{text: "The command that was run", basis: computed}, listing{ShellLine(c.Command)})
	}
	s.add(heading{text: "To redo it and compare"})
	if c.RedoCommand != "" {
		s.add(listing{c.RedoCommand})
	}
	s.add(remark("Give ledgerproof check this report, the signer's certificate, each ledger, and the keys, seals and " +
		"other evidence of the command above. Expected counts and heads are taken from the report."))
	seen := map[string]bool{"": true}
	for _, l := range c.detailed {
		if !seen[l.Recipe] {
			seen[l.Recipe] = true
			s.add(heading{
				text:  either(l.Inferred, "The recipe that was inferred from ", "The recipe applied to ") + l.Name,
				basis: computed,
			},
				listing(strings.Split(strings.TrimSpace(strings.ReplaceAll(l.Recipe, "\r\n", "\n")), "\n")))
		}
	}
	return s
}

func selfSigned(signer ledger.Signer) bool {
	return bytes.Equal(signer.Chain[0].RawIssuer, signer.Chain[0].RawSubject)
}

func (c *composer) signature() section {
	leaf := c.signer.Chain[0]
	return section{title: "Signature", sheet: "Signature", blocks: []block{
		fact("Signer", sign.Name(leaf)),
		fact("Certificate SHA-256", digest(sign.Fingerprint(leaf))),
		fact("Issuer", either(selfSigned(c.signer),
			"None: the certificate is self-signed, and its name proves nothing.",
			cmp.Or(leaf.Issuer.CommonName, leaf.Issuer.String()))),
		factf("Valid", "%s to %s", leaf.NotBefore.UTC().Format(time.DateOnly),
			leaf.NotAfter.UTC().Format(time.DateOnly)),
		declaration("Time", formatTime(c.Time)+", by the signer's own clock. "+either(c.signer.TSA == "",
			"There is no timestamp.",
			"The signature also carries an RFC 3161 token with an authority's time, which ledgerproof check prints.")),
		unchecked("Who holds the key",
			"The signature shows that a file is unchanged and which key signed it, and no more. "+
				"Get the certificate or its fingerprint from the signer by another route than this report."),
		heading{text: "To check it without ledgerproof"},
		assertion{
			label: "PDF",
			value: "It has a PAdES signature. Poppler's pdfsig must print both “Signature is Valid” and “Total " +
				"document signed”. " +
				"The other commands print the fingerprint to compare with the one that you were given, and take out " +
				"the attached result.",
		},
		listing{
			"pdfsig -nocert -no-ocsp report.pdf",
			"pdfsig -dump report.pdf",
			"openssl cms -verify -noverify -nosigs -inform DER -in report.pdf.sig0 -content /dev/null " +
				"-signer found.pem",
			"openssl x509 -in found.pem -noout -fingerprint -sha256",
			"qpdf --show-attachment=report.json report.pdf > report.json",
		},
		assertion{
			label: "Workbook",
			value: "Open it in LibreOffice, under File > Digital Signatures. LibreOffice calls even a fully covered " +
				"workbook partly signed. Saving it removes the signature.",
		},
		assertion{
			label: "JSON",
			value: "It is a DSSE envelope around an in-toto statement. With the signer's certificate in signer.pem, " +
				"the last command must print “Verified OK”.",
		},
		listing{
			"jq -r .payload report.json | base64 -d > payload",
			"jq -r '.signatures[0].sig' report.json | base64 -d > sig",
			"printf 'DSSEv1 28 " + sign.PayloadType + " %d ' $(wc -c < payload) | cat - payload > pae",
			"openssl x509 -in signer.pem -pubkey -noout > public.pem",
			"openssl dgst -sha256 -verify public.pem -signature sig pae",
		},
	}}
}

func (c *composer) courtDeclaration() section {
	return section{title: "Optional declaration, unsigned", blocks: []block{
		remark("A form for a qualified person to adapt, for US Federal Rules of Evidence 902(13) and 902(14). " +
			"It is no statement of this report, and has no effect until " +
			"that person signs it and the other side is given notice. Those rules go to what an item is, and not to " +
			"its reliability or to hearsay. Take legal advice."),
		assertion{value: "I am qualified as stated below. I ran the program named in section 12 on the files listed " +
			"in section 3, and report " + c.ID +
			" is its output. I know the process described in section 7 to produce an accurate result. " +
			"I compared the SHA-256 digests in section 3 with " +
			"those of the files as they were copied, and they are the same. " +
			"I declare under penalty of perjury that the foregoing is true and correct."},
		blanks{"Name", "Qualifications", "Date and place", "Signature"},
	}}
}
