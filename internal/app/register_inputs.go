package app

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

type gathered struct {
	intact     []*erasure.Attestation
	altered    []report.Altered
	passedOver []string
}

func gatherAttestations(ctx context.Context, named []string, trust Trust) (*gathered, error) {
	given := new(gathered)
	var paths []string
	for _, name := range named {
		files, err := new(verify.Options).Expand(name)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(name)
		inFolder := err == nil && info.IsDir()
		for _, file := range files {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if inFolder && !mayBeAttestation(file.Name()) {
				given.passedOver = append(given.passedOver, file.Name())
			} else {
				paths = append(paths, file.Name())
			}
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("no attestation was found; `ledgerproof attest` and `ledgerproof anonymize` make them")
	}
	attestations, err := trust.readAttestations(paths)
	if err != nil {
		return nil, err
	}
	for i, a := range attestations {
		if a.Signature.Intact {
			given.intact = append(given.intact, a)
		} else {
			given.altered = append(given.altered, report.Altered{
				File:    a.Checksum.Name,
				Problem: a.Signature.Problem,
				Case:    claimedCase(paths[i]),
			})
		}
	}
	return given, nil
}

// mayBeAttestation errs towards yes, so that a damaged or unreadable attestation is never passed over in silence.
func mayBeAttestation(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if strings.HasPrefix(name, "._") || seal.IsFile(path) { // macOS leaves such twins on shared drives
		return false
	}
	payload, isEnvelope, err := unverifiedPayload(path)
	if errors.Is(err, os.ErrPermission) {
		return true
	}
	if !isEnvelope {
		return strings.Contains(name, "attestation") && filepath.Ext(name) == ".json"
	}
	kind := statement.PredicateType(payload)
	return kind != statement.ReportType && kind != statement.SealType && kind != report.RegisterType
}

// unverifiedPayload reads only the start of a file that is no envelope, such as a ledger.
func unverifiedPayload(path string) (payload []byte, isEnvelope bool, err error) {
	source, err := formats.OpenSource(path, formats.Options{})
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = source.Close() }()
	start, err := io.ReadAll(io.LimitReader(source, 200))
	if err != nil || !envelopeStart.Match(start) {
		return nil, false, err
	}
	text, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), source), maxSignedSize))
	var envelope sign.Envelope
	if err == nil {
		err = envelope.UnmarshalJSON(text)
	}
	return envelope.Payload, true, err
}

// envelopeStart allows for sorted keys: "eyJ" opens a JSON object in base64.
var envelopeStart = regexp.MustCompile(`^\s*\{\s*"(payloadType"|payload"\s*:\s*"eyJ|signatures"\s*:\s*\[)`)

// claimedCase returns the case that an altered attestation names, if that can still be read.
func claimedCase(path string) string {
	if path == "-" {
		return ""
	}
	payload, _, _ := unverifiedPayload(path) // without a payload there is no case
	claimed, err := statement.Decode[statement.Attestation](statement.AttestationType, payload)
	if err != nil || claimed.Predicate.Declared == nil {
		return ""
	}
	return strings.TrimSpace(claimed.Predicate.Declared.Case)
}
