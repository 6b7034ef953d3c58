package verify_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

var sealSigner = must(sign.Generate("Test signer", sign.P256, time.Now()))

func sealBytes(t *testing.T, options verify.Options, path string) []byte {
	sealer := new(verify.Sealer)
	defer func() { _ = sealer.Close() }()
	options.Extensions = []verify.Extension{sealer.Extension}
	must(verify.Files(options, path))
	var out bytes.Buffer
	must(sealer.Write(&out, sealSigner, "test", time.Now()))
	return out.Bytes()
}

func openSeal(t *testing.T, content []byte) (*seal.Seal, error) {
	path := filepath.Join(t.TempDir(), "seal")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	seal, err := seal.Read(path)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = seal.Close() })
	return seal, seal.DecideTrust(statement.Trust{Own: sealSigner.Chain[0]}, "", time.Now())
}

func TestASealCatchesEveryFieldOfEveryRecord(t *testing.T) {
	for _, name := range sampleFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := loadSample(t, name)
			s.options.Seal = must(openSeal(t, sealBytes(t, s.options, testdata(name))))
			if result := must(verify.Files(s.options, saveRecords(t, s.records))); result.Verdict != finding.Verified || result.Ledgers[0].Seal.Unchanged != len(s.records) {
				t.Fatalf("an export of the sealed ledger gives %v", result.Findings)
			}
			s.eachEdit(t, func(position int, edited *field.Field, result *verify.Result) {
				renamed := slices.Contains(edited.Roles, field.RoleID) && result.Ledgers[0].Seal.Missing > 0
				if result.Verdict != finding.Failed || !renamed && !slices.Contains(accused(result), s.ids[position-1]) {
					t.Errorf("%s of record %d: %v", edited.Name, position, result.Findings)
				}
			})
		})
	}
}

func TestWhatASealMakesOfLaterExports(t *testing.T) {
	redact := func(records []formats.Value) []formats.Value {
		for i := range records {
			records[i].Get("input_task").Text, records[i].Get("output_content").Text = []byte(field.Redacted), []byte(field.Redacted)
		}
		return records
	}
	without := func(name string, records []formats.Value) []formats.Value {
		for i := range records {
			records[i].Items = slices.DeleteFunc(records[i].Items, func(v formats.Value) bool { return string(v.Name) == name })
		}
		return records
	}
	same := func(records []formats.Value) []formats.Value { return records }
	for name, c := range map[string]struct {
		sealed, later func([]formats.Value) []formats.Value
		verdict       finding.Verdict
		code          finding.Code
		named         int
	}{
		"grown":          {func(r []formats.Value) []formats.Value { return r[:5] }, same, finding.Verified, finding.NotYetSealed, 0},
		"cut":            {same, func(r []formats.Value) []formats.Value { return r[:5] }, finding.Failed, finding.SealMissing, 0},
		"redacted":       {same, redact, finding.Inconclusive, finding.SealRedacted, 0},
		"column lost":    {same, func(r []formats.Value) []formats.Value { return without("cost_usd", r) }, finding.Inconclusive, finding.ColumnMissing, 0},
		"column gained":  {func(r []formats.Value) []formats.Value { return without("cost_usd", r) }, same, finding.Inconclusive, finding.ColumnMissing, 0},
		"member removed": {same, func(r []formats.Value) []formats.Value { without("cost_usd", r[2:3]); return r }, finding.Failed, finding.SealChanged, 1},
		"member added": {same, func(r []formats.Value) []formats.Value {
			r[2].Items = append(r[2].Items, formats.Value{Kind: formats.String, Name: []byte("approved_by"), Text: []byte("x")})
			return r
		}, finding.Failed, finding.SealChanged, 1},
		"redaction hides an edit": {same, func(r []formats.Value) []formats.Value {
			edit(r[2].Get("cost_usd"))
			return redact(r)
		}, finding.Failed, finding.SealChanged, 1},
	} {
		t.Run(name, func(t *testing.T) {
			load := func() []formats.Value { return loadSample(t, "samples/meshflow.json").records }
			seal := must(openSeal(t, sealBytes(t, verify.Options{}, saveRecords(t, c.sealed(load())))))
			result := must(verify.Files(verify.Options{Seal: seal}, saveRecords(t, c.later(load()))))
			if result.Verdict != c.verdict || len(accused(result)) != c.named ||
				!slices.ContainsFunc(result.Tallies, func(t finding.Tally) bool { return t.Code == c.code }) {
				t.Errorf("got %s, %v", result.Verdict, result.Findings)
			}
		})
	}
}

func TestASealKnowsHowTheShellRoundsATie(t *testing.T) {
	export := func(duration string) string {
		s := loadSample(t, "samples/meshflow.json")
		s.records[0].Get("duration_ms").Text = []byte(duration)
		return saveRecords(t, s.records)
	}
	seal := must(openSeal(t, sealBytes(t, verify.Options{}, export("108292.3583984375"))))
	seal.Container = formats.CSV
	for duration, want := range map[string]finding.Verdict{"108292.358398437": finding.Verified, "108292.358398436": finding.Failed} {
		if got := must(verify.Files(verify.Options{Seal: seal}, export(duration))).Verdict; got != want {
			t.Errorf("%s: %s", duration, got)
		}
	}
}

func TestASealNamesARebuiltTail(t *testing.T) {
	s := loadSample(t, "samples/proofchain.json")
	seal := must(openSeal(t, sealBytes(t, verify.Options{}, testdata("samples/proofchain.json"))))
	id := s.records[len(s.records)-1].Get("envelopeId")
	edit(id)
	if got := accused(must(verify.Files(verify.Options{Seal: seal}, saveRecords(t, s.records)))); !slices.Equal(got, []string{string(id.Text)}) {
		t.Errorf("got %v", got)
	}
}

func TestAnAlteredSealNeverVerifies(t *testing.T) {
	path := testdata("samples/meshflow.json")
	whole := sealBytes(t, verify.Options{}, path)
	// An unknown member is ignored by DSSE, so names are changed as well as values.
	for at := 0; at < len(whole); at += 7 {
		altered := slices.Clone(whole)
		altered[at] ^= 1
		if seal, err := openSeal(t, altered); err == nil && must(verify.Files(verify.Options{Seal: seal}, path)).Verdict != finding.Inconclusive {
			t.Errorf("byte %d: %q", at, altered[max(0, at-10):at+1])
		}
	}
	resaved := append([]byte("\ufeff"), bytes.ReplaceAll(whole, []byte(`,"`), []byte(",\r\n  \""))...)
	if !must(openSeal(t, resaved)).Trusted {
		t.Error("white space broke the seal")
	}
}

func FuzzSeal(f *testing.F) {
	f.Add(must(os.ReadFile(testdata("v1/meshflow.seal"))))
	f.Fuzz(func(t *testing.T, content []byte) {
		if seal, err := openSeal(t, content); err == nil && seal.Trusted {
			t.Error("a seal by another signer is trusted")
		}
	})
}

// These files are never made again: what users stored must open in every release.
func TestSealsOfFormatVersion1(t *testing.T) {
	trust := statement.Trust{Roots: must(sign.LoadCertificates(testdata("v1/seal-signer.pem")))}
	for file, name := range map[string]string{"meshflow.seal": "meshflow.db", "flightrecorder.seal": "flightrecorder.db",
		"proofchain.seal": "proofchain.json", "plain.seal": "plain.jsonl"} {
		options := loadSample(t, "samples/"+name).options
		options.Seal = must(seal.Read(testdata("v1/" + file)))
		if err := options.Seal.DecideTrust(trust, "", time.Now()); err != nil {
			t.Fatal(err)
		}
		if result := must(verify.Files(options, testdata("samples/"+name))); result.Verdict != finding.Verified || result.Ledgers[0].Seal.Unchanged != result.Records {
			t.Errorf("%s: %v", file, result.Findings)
		}
		_ = options.Seal.Close()
	}
}
