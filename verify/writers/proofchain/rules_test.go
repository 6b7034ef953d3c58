package proofchain_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestCases(t *testing.T) { casetest.Run(t, "proofchain") }

func keyed(t *testing.T) verify.Options {
	return verify.Options{Keys: [][]byte{casetest.Key(t, "samples/proofchain.key")}}
}

// Whole envelopes are removed or moved, so every signature still matches.
func TestEachEnvelopeLinksToTheOneBefore(t *testing.T) {
	var export struct{ Envelopes []json.RawMessage }
	if err := json.Unmarshal(casetest.Read(t, "samples/proofchain.json"), &export); err != nil {
		t.Fatal(err)
	}
	all := export.Envelopes
	var second []json.RawMessage
	for line := range bytes.Lines(casetest.Read(t, "cases/proofchain/restart.jsonl")) {
		second = append(second, line)
	}
	for name, c := range map[string]struct {
		envelopes []json.RawMessage
		// The writer's own export holds one whole chain. A bare list is whatever an application saved.
		inExport, inList []string
	}{
		"untouched":      {all, nil, nil},
		"first removed":  {all[1:], []string{"broken-link@1"}, []string{"slice@1"}},
		"middle removed": {slices.Concat(all[:4], all[5:]), []string{"broken-link@5"}, []string{"broken-link@5"}},
		"started again":  {second, []string{"broken-link@4"}, []string{"restart@4"}},
	} {
		t.Run(name, func(t *testing.T) {
			wrapped := map[string]any{"version": 1, "createdAt": "2026-05-11T08:00:00.000Z", "envelopes": c.envelopes}
			casetest.Want(t, keyed(t), casetest.WriteJSON(t, wrapped), c.inExport...)
			casetest.Want(t, keyed(t), casetest.WriteJSON(t, c.envelopes), c.inList...)
		})
	}
}

func TestAnEnvelopeIDOccursOnce(t *testing.T) {
	// The copy stands between equal contentHash values, so every link is in order.
	casetest.Want(t, keyed(t), casetest.Copy(t, "cases/proofchain/duplicate.json"), "duplicate-record@8")
}
