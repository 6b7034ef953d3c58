package main

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
)

var textLedgers = []string{"meshflow.json", "flightrecorder.csv", "flightrecorder.sql", "flightrecorder-newest-first.jsonl", "proofchain.json", "plain.jsonl"}

func optionsFor(name string) (options verify.Options) {
	if strings.HasPrefix(name, "proofchain") {
		options.Keys = [][]byte{[]byte(key)}
	}
	return options
}

// These ledgers span many blocks, which the real writers' small samples do not.
func TestOneEditAmongManyRecordsIsTheOnlyFinding(t *testing.T) {
	for seed, name := range textLedgers {
		b := &bench{count: 2000, seed: uint64(seed)}
		records := slices.Collect(b.records(name))
		check := func() *verify.Result {
			var content bytes.Buffer
			out, options := bufio.NewWriter(&content), optionsFor(name)
			writeRecords(out, name, slices.Values(records))
			_ = out.Flush()
			options.Stdin = &content
			result, err := verify.Files(options, "-")
			if err != nil {
				t.Fatal(name, err)
			}
			return result
		}
		if result := check(); result.Verdict != finding.Verified || result.Records != b.count {
			t.Fatalf("%s: %s, %v", name, result.Verdict, result.Tallies)
		}
		at := rand.New(rand.NewPCG(b.seed, 1)).IntN(b.count)
		for _, field := range []string{"node_id", "tool_name", "guidanceHash", "data"} {
			if v := records[at].Get(field); v != formats.None {
				v.Text = []byte("edited")
			}
		}
		if strings.Contains(name, "newest-first") {
			at = b.count - 1 - at
		}
		if f := check().Findings; len(f) != 1 || f[0].Severity != finding.Failure || f[0].Position != at+1 {
			t.Errorf("%s: record %d was edited; got %v", name, at+1, f)
		}
	}
}

func BenchmarkVerify(t *testing.B) {
	b := &bench{count: 20_000, seed: 1, dir: t.TempDir()}
	for _, name := range textLedgers {
		if err := b.generate(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.B) {
			for t.Loop() {
				result, err := verify.Files(optionsFor(name), b.path(name))
				if err != nil {
					t.Fatal(err)
				}
				t.SetBytes(result.Inputs[0].Size)
			}
		})
	}
}
