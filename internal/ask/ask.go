// Package ask names what a user can supply. The lower layers say which of these
// would help, and each front end words that in its own way: the command line as a flag.
package ask

import "errors"

// Option is something that a user can give or choose. Its text can open a sentence's subject, as in "a key was given".
type Option string

// Evidence that a writer may take.
const (
	Key       Option = "a key"
	AnchorKey Option = "an anchor key"
	Events    Option = "a file of run events"
	Anchors   Option = "a file of anchors"
)

// The other options.
const (
	Encoding      Option = "the text's encoding"
	Table         Option = "the table to check"
	Rotated       Option = "that the files are one chain"
	Writer        Option = "the writer"
	Recipe        Option = "a recipe"
	Schema        Option = "a schema"
	ExpectedCount Option = "the expected count"
	EarlierHead   Option = "an earlier head"
	Seal          Option = "a seal"
	Continues     Option = "the seal that the ledger continues"
	PrunedBefore  Option = "the date before which records were pruned"
	ExpectedSeal  Option = "the seal's fingerprint"
	Signer        Option = "the signer's certificate"
	Attestation   Option = "an erasure attestation"
	Attester      Option = "the attester's certificate"
	Before        Option = "the earlier export"
	After         Option = "the later export"
	Subjects      Option = "the list of identifiers"
	Request       Option = "the request"
	KeepHashes    Option = "to keep the hashes"
	Run           Option = "a run"
	Replace       Option = "to replace the file"
	Output        Option = "where to write"
	Flagged       Option = "only the flagged records"
	Ledger        Option = "the ledger"
	Authority     Option = "the timestamp authority's certificate"
	Identity      Option = "the identity that signs"
	Engagement    Option = "the engagement"
)

type asking struct {
	error
	option Option
}

func (a asking) Unwrap() error { return a.error }

// For notes on an error the option that it is about. The error's text stays as it is.
func For(option Option, err error) error { return asking{err, option} }

// In returns the option that an error is about, if it has one.
func In(err error) (Option, bool) {
	found, ok := errors.AsType[asking](err)
	return found.option, ok
}
