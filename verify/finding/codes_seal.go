package finding

import "ledgerproof/internal/ask"

// Findings from a seal.
var (
	SealChanged = define("seal-changed", Failure, "A record changed after it was sealed",
		"The record differs from its sealed state, or stands where no sealed record did.",
		"An erasure that nobody attested, a re-save that changed a value, "+
			"or a second outcome that the application recorded.",
		"Compare the two exports with `ledgerproof diff`. For an erasure, give its attestation.",
		ask.Attestation)
	SealMissing = gap(define("seal-missing", Failure, "Sealed records are gone",
		"Records that the seal fixes are not in the file.",
		"This is a narrower export than the sealed one, or a run was deleted on request.",
		"Ask for the whole ledger. For an erasure, give its attestation. If old records were pruned, give the date; "+
			"if the export holds only newer ones, say that it continues the seal.",
		ask.Attestation, ask.PrunedBefore, ask.Continues))
	WriterChanged = define("writer-changed", Failure, "The ledger follows other rules than before",
		"A seal or attestation was made under another writer or recipe, so this file could have chosen weaker rules.",
		"It belongs to another ledger.",
		"Check that both belong together, and give the same recipe as before.",
		ask.Recipe)
	SealRedacted = define("seal-redacted", Doubt, "Records were redacted after they were sealed",
		"Their text became the redaction marker, and nothing else in them changed. "+
			"The text could have been removed to hide it.",
		"A person's data was erased on request.",
		"Ask for an attestation made against this seal, and give it.",
		ask.Attestation)
	SealUntrusted = define("seal-untrusted", Doubt, "The seal cannot be relied on",
		"It was altered, or its signer is unknown. Whoever edited the ledger could have made it.",
		"A colleague made it, or it was damaged on the way.",
		"Give the signer's certificate, or the fingerprint that you kept.",
		ask.Signer, ask.ExpectedSeal)
	NotYetSealed = define("not-yet-sealed", Note, "Some records are not sealed",
		"They were written or completed after the seal, which says nothing about that.", "",
		"Make a new seal.")
)
