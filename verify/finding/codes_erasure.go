package finding

import "ledgerproof/internal/ask"

// Findings of a test of an erasure.
var (
	OtherChange = define("other-change", Failure, "Something besides the erasure changed",
		"The two exports differ in more than redacted text, deleted whole runs, "+
			"appended records and a soundly recomputed chain.",
		"The exports are of different ledgers, a re-save changed a value, "+
			"or an erased run is the person's and the request does not list it.",
		"Compare the two with `ledgerproof diff`, restore what was changed, and erase again.")
	LiveResidue = define("live-residue", Failure, "The person is still in a current value",
		"Anyone who opens the file can read an identifier there.",
		"The data is kept on purpose, or belongs to a namesake.",
		"Erase the original with `ledgerproof anonymize` and the list of identifiers. It changes no id, "+
			"time or outcome, and no events or anchors file: erase those in the application.",
		ask.Subjects)
	FileResidue = define("file-residue", Failure, "The person is still in the file's unused bytes",
		"No query shows it, and anyone with the file can recover it.",
		"SQLite leaves old content behind unless secure_delete is on.",
		"Run VACUUM and then PRAGMA wal_checkpoint(TRUNCATE), or make the copy with `ledgerproof anonymize`.")

	NoSubjects = define("no-subjects", Doubt, "Nobody was searched for",
		"Without identifiers, nothing shows that the person is gone.", "",
		"List the person's identifiers, one on each line, and give that file.",
		ask.Subjects)
	NotCompared = define("not-compared", Doubt, "Before and after could not be fully compared",
		"The erasure could hide another change.",
		"The earlier export was destroyed, or the two exports are of different kinds.",
		"Give the whole earlier export, in the same container, and any key.",
		ask.Before)
	BeforeFailed = define("before-failed", Doubt, "The earlier export has failed",
		"It is no sound basis for the comparison, and the erasure could remove the evidence of an edit.",
		"It holds an earlier erasure.",
		"Check it with `ledgerproof verify`. Give any earlier attestations.",
		ask.Attestation)
	NothingErased = define("nothing-erased", Doubt, "No erasure of this person is shown",
		"Nothing was erased, or no identifier occurs in the earlier export, so their absence now shows nothing.",
		"The identifiers are misspelled, or the person was never in this ledger.",
		"Check the identifiers, and that the earlier export is from before the erasure.",
		ask.Subjects, ask.Before)
	UnexplainedErasure = define("unexplained-erasure", Doubt, "Something was erased without a shown reason",
		"A seal cannot show that a deleted run was the person's, so it could have gone under cover of the request.",
		"It is the person's and does not name them.",
		"List the run under `runs` in the request's file.",
		ask.Request)
	NotSearched = define("not-searched", Doubt, "A part of the data could not be searched",
		"The person could still be there.",
		"The erased database was handed over as an export of its rows.",
		"Give the erased database file itself as the later export.",
		ask.After)
	SealOnly = define("seal-only", Doubt, "A seal stood in for the earlier export",
		"A seal holds no text, so it cannot show that the person was ever there. "+
			"A mistyped identifier would look erased.",
		"The earlier export was destroyed.",
		"Give the earlier export.",
		ask.Before)
)

// Findings from an attestation that is given to verify.
var (
	ErasureChanged = define("erasure-changed", Failure, "The ledger is not as its erasure left it",
		"A record that the attestation fixes has changed or is gone, or a deleted one is back.",
		"This export is from before the erasure, or there was a second erasure.",
		"Give every later attestation too, or compare with the attested export.",
		ask.Attestation)
	AttestationAltered = define("attestation-altered", Failure, "An attestation was changed after signing",
		"Nothing in it can be relied on.",
		"It was damaged on the way.",
		"Ask its signer for a new copy.")
	AttestationMisfit = define("attestation-misfit", Doubt, "An attestation does not fit this export",
		"What it fixes is not all here, so that could have been changed or removed.",
		"It is about another ledger, or this export is narrower than the attested one.",
		askWhole)
	ErasureUnconfirmed = define("erasure-unconfirmed", Doubt, "An erasure was not compared with the earlier evidence",
		"The difference from a seal or an earlier attestation is of the kind that an attested erasure left. "+
			"Nobody compared the state before that erasure with them, so it could hide an edit.",
		"Whoever erased did not have the seal, or did not give the earlier attestations.",
		"Give every attestation since the seal. If the export from before the erasure still exists, "+
			"attest again with it, the seal and the earlier attestations.",
		ask.Before, ask.Seal, ask.Attestation)
	EarlierDoubt = define("earlier-doubt", Doubt, "The ledger had a doubt before its erasure",
		"The erasure put the doubt out of sight, and did not settle it.",
		"That of the earlier doubt.",
		askSeal)
	AttestationUnused = define("attestation-unused", Note, "An attestation was not relied on",
		"Only an upheld attestation by a trusted attester accounts for anything.", "",
		"Check it with `ledgerproof check`. To trust its signer, give that very certificate.",
		ask.Attester)
)
