package cli

import "ledgerproof/internal/ask"

// flagFor words what the lower layers ask for as the command line takes it.
var flagFor = map[ask.Option]string{
	ask.Key:           "--hmac-key-file",
	ask.AnchorKey:     "--anchor-key-file",
	ask.Events:        "--events",
	ask.Anchors:       "--anchors",
	ask.Encoding:      "--encoding",
	ask.Table:         "--table",
	ask.Rotated:       "--rotated",
	ask.Writer:        "--writer",
	ask.Recipe:        "--recipe",
	ask.Schema:        "--schema",
	ask.ExpectedCount: "--expect-count",
	ask.EarlierHead:   "--earlier-head",
	ask.Seal:          "--seal",
	ask.ExpectedSeal:  "--expect-seal",
	ask.Signer:        "--trust",
	ask.Attestation:   "--attestation",
	ask.Attester:      "--trust-attester",
	ask.Before:        "--before",
	ask.Subjects:      "--subjects-file",
	ask.Request:       "--request",
	ask.KeepHashes:    "--keep-hashes",
	ask.Run:           "--run",
	ask.Replace:       "--force",
	ask.Output:        "--out",
	ask.Ledger:        "--ledger",
	ask.Authority:     "--trust-tsa",
	ask.Identity:      "--key",
	ask.Engagement:    "--engagement",
}

// withFlag words an error, with the flag that it is about.
func withFlag(err error) string {
	if option, found := ask.In(err); found {
		return err.Error() + " (" + flagFor[option] + ")"
	}
	return err.Error()
}
