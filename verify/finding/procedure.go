package finding

// Procedure is a check that was or was not performed.
type Procedure struct {
	Name    string `json:"name"`
	Formula string `json:"formula"`
	Tested  int    `json:"tested"`
	// Codes are the findings that it can give.
	Codes []Code `json:"codes"`
	// Skipped says why it was not performed.
	Skipped string `json:"skipped,omitempty"`
}
