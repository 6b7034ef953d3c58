package erasure

// Use says what an attestation did for this check.
type Use struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
	Signer      string `json:"signer"`
	Time        string `json:"time"`
	ReliedOn    bool   `json:"reliedOn"`
	// Lifted counts the findings that it accounted for.
	Lifted int `json:"lifted"`
	// LiftedGaps counts those of them that were holes in the numbering.
	LiftedGaps int `json:"-"`
}
