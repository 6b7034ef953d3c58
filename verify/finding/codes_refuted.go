package finding

// AttestationRefuted keeps a result that comes with a failed erasure from being verified.
var AttestationRefuted = define("attestation-refuted", Doubt, "An erasure that comes with this ledger was refuted",
	"Its attestation found a searched identifier still in the ledger, or a change that the erasure does not explain.",
	"The erasure was incomplete, and has been done again since.",
	"Read the attestation's findings, and ask for one that is upheld.")
