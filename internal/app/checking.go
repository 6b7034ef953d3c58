package app

import (
	"errors"
	"fmt"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/schema"
	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
	"ledgerproof/verify/seal"
)

// Checking says how to check a ledger, and against what evidence. Files are named by their paths.
// The zero value recognises everything from the content.
type Checking struct {
	Encoding string
	Table    string
	// Rotated makes all the files one chain.
	Rotated bool
	// Writer is a name and Recipe a file. Either fixes the rules.
	Writer string
	Recipe string
	Schema string

	KeyFiles      []string
	AnchorKeyFile string
	Events        string
	Anchors       string

	ExpectCount  *int
	ExpectHead   string
	EarlierHeads []string

	Seal string
	// ExpectSeal is the fingerprint that the seal must have.
	ExpectSeal string
	// Continues is the seal of the period before. Without Seal, ExpectSeal is its fingerprint.
	Continues string
	// PrunedBefore lets the oldest records of Seal be gone, if they were from before that day.
	PrunedBefore time.Time
	Attestations []string
	Trust        Trust

	// Progress, if set, is told from time to time how many records were read, and what share of the file.
	Progress func(records int, share float64)
}

// Options reads the evidence and decides which of it is trusted. The caller ends with Release.
func (c Checking) Options() (verify.Options, error) {
	options := verify.Options{
		Encoding:     c.Encoding,
		Table:        c.Table,
		Rotated:      c.Rotated,
		Events:       c.Events,
		Anchors:      c.Anchors,
		ExpectCount:  c.ExpectCount,
		ExpectHead:   c.ExpectHead,
		EarlierHeads: c.EarlierHeads,
		PrunedBefore: c.PrunedBefore,
		Progress:     c.Progress,
	}
	// The seal comes last, as only it stays open.
	steps := []func(*verify.Options) error{c.addKeys, c.addRules, c.addSchema, c.addAttestations, c.addSeal}
	for _, add := range steps {
		if err := add(&options); err != nil {
			return verify.Options{}, err
		}
	}
	return options, nil
}

// Release closes the evidence that Checking.Options left open.
func Release(options verify.Options) {
	for _, opened := range []*seal.Seal{options.Seal, options.Continues} {
		if opened != nil {
			_ = opened.Close() // it was only read
		}
	}
}

// OfSignedFile is for redoing a signed file's work. There the expected seal and
// the attesters may be about that file itself, and so need no further evidence.
func (c Checking) OfSignedFile() Checking {
	if c.Seal == "" && c.Continues == "" {
		c.ExpectSeal = ""
	}
	return c.withoutIdleAttesters()
}

func (c Checking) withoutIdleAttesters() Checking {
	if len(c.Attestations) == 0 {
		c.Trust.Attesters = nil
	}
	return c
}

// unusable says which of the things given an error is about.
func unusable(option ask.Option, what string, err error) error {
	return ask.For(option, fmt.Errorf("%s cannot be used: %w", what, err))
}

func (c Checking) addKeys(options *verify.Options) error {
	for _, path := range c.KeyFiles {
		keys, err := readKey(path)
		if err != nil {
			return unusable(ask.Key, "the key", err)
		}
		options.Keys = append(options.Keys, keys...)
	}
	if c.AnchorKeyFile == "" {
		return nil
	}
	keys, err := readKey(c.AnchorKeyFile)
	if err != nil {
		return unusable(ask.AnchorKey, "the anchor key", err)
	}
	options.AnchorKey = keys[0]
	return nil
}

func (c Checking) addRules(options *verify.Options) (err error) {
	switch {
	case c.Writer != "" && c.Recipe != "":
		return ask.For(ask.Recipe, errors.New("a recipe and a writer both fix the rules; give one of them"))
	case c.Writer != "":
		options.Writer, err = verify.WriterNamed(c.Writer)
		return err
	case c.Recipe != "":
		writer, checksum, err := recipe.Load(c.Recipe)
		if err != nil {
			return unusable(ask.Recipe, "the recipe", err)
		}
		options.Writer = writer
		options.Inputs = append(options.Inputs, verify.Input{Checksum: checksum, Kind: "recipe"})
	}
	return nil
}

func (c Checking) addSchema(options *verify.Options) error {
	if c.Schema == "" {
		return nil
	}
	text, checksum, err := formats.ReadText(c.Schema)
	if err == nil {
		options.Schema, err = schema.Compile(text)
	}
	if err != nil {
		return unusable(ask.Schema, "the schema", err)
	}
	options.Inputs = append(options.Inputs, verify.Input{Checksum: checksum, Kind: "schema"})
	return nil
}

func (c Checking) addSeal(options *verify.Options) (err error) {
	expected := c.ExpectSeal
	if c.Seal != "" {
		options.Seal, err = c.Trust.openSeal(c.Seal, expected)
		expected = ""
	}
	switch {
	case err != nil:
	case c.Continues != "":
		options.Continues, err = c.Trust.openSeal(c.Continues, expected)
	case expected != "":
		err = ask.For(ask.Seal, errors.New("a seal's fingerprint was given, and no seal; give the seal too"))
	}
	return err
}

func (c Checking) addAttestations(options *verify.Options) (err error) {
	if len(c.Attestations) > 0 {
		options.Attestations, err = c.Trust.readAttestations(c.Attestations)
	} else if len(c.Trust.Attesters) > 0 {
		err = ask.For(ask.Attestation,
			errors.New("an attester's certificate was given, and no attestation; give the attestation too"))
	}
	return err
}
