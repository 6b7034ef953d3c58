// Package statement holds the signed types that users store. Each must open in every later release.
package statement

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
)

// Trust is whom the user believes, as x509 certificates.
type Trust = sign.Trust

// Signature is what checking a signed file found.
type Signature = sign.Signature

// The predicate types. What users stored under one must open in every later release.
const (
	SealType        = "urn:ledgerproof:seal:v2"
	AttestationType = "urn:ledgerproof:erasure-attestation:v2"
	ReportType      = "urn:ledgerproof:report:v1"
	BundleType      = "urn:ledgerproof:bundle:v1"

	// These are read as their later versions, and no longer written.
	SealTypeV1        = "urn:ledgerproof:seal:v1"
	AttestationTypeV1 = "urn:ledgerproof:erasure-attestation:v1"

	statementType = "https://in-toto.io/Statement/v1"
)

// Statement is an in-toto statement.
type Statement[Predicate any] struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Predicate `json:"predicate"`
}

// Subject is a file that a statement is about.
type Subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// Encode returns the payload that states a predicate about files.
func Encode[P any](predicateType string, predicate P, about ...formats.Checksum) ([]byte, error) {
	statement := Statement[P]{Type: statementType, PredicateType: predicateType, Predicate: predicate}
	for _, input := range about {
		statement.Subject = append(statement.Subject, Subject{input.Name, map[string]string{"sha256": input.SHA256}})
	}
	return json.Marshal(statement, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
}

// PredicateType returns the type as which a payload's predicate is read, or "" if it is no statement.
func PredicateType(payload []byte) string {
	var statement struct {
		PredicateType string `json:"predicateType"`
	}
	_ = json.Unmarshal(payload, &statement) // anything else has no type
	switch statement.PredicateType {
	case SealTypeV1:
		return SealType
	case AttestationTypeV1:
		return AttestationType
	}
	return statement.PredicateType
}

// Decode reads a payload that must be of the type.
func Decode[P any](predicateType string, payload []byte) (*Statement[P], error) {
	if found := PredicateType(payload); found != predicateType {
		return nil, fmt.Errorf("it is a statement of type %.80q, not %q", found, predicateType)
	}
	statement := new(Statement[P])
	if json.Unmarshal(payload, statement) != nil || statement.Type != statementType {
		return nil, errors.New("its statement is malformed")
	}
	return statement, nil
}

// Fingerprint names a signed statement by the SHA-256 of its payload.
func Fingerprint(payload []byte) string {
	sum := sha256.Sum256(payload)
	return hex.EncodeToString(sum[:])
}
