package ledger

import (
	"ledgerproof/internal/sign"
)

// Signer is a crypto.Signer with its x509 chain and, if wanted, a timestamp authority.
type Signer = sign.Identity
