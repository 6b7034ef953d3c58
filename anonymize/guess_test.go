package anonymize_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

// ledgerOf writes two records for each person.
func ledgerOf(t *testing.T, writer imitation, people ...string) string {
	var rows []row
	for i := range 2 * len(people) {
		r := writer.create(i+1, people[i/2])
		if r["run_id"] != nil {
			r["run_id"] = "run-" + string(rune('a'+i/2))
		}
		writer.stamp(r, rows)
		rows = append(rows, r)
	}
	return (&history{T: t}).file(rows)
}

// If two ledgers that differ in the erased value give the same attestation, it cannot confirm a guess at that value.
func TestAttestationDoesNotDependOnTheErasedValue(t *testing.T) {
	for _, writer := range imitations {
		t.Run(writer.name, func(t *testing.T) {
			var told, copies []string
			var attestations []*erasure.Attestation
			for _, secret := range []string{"4829173", "a.longer.one@example.com"} {
				source, options := ledgerOf(t, writer, "first@example.com", secret, "last@example.com"), about(secret)
				seal := sealOf(t, source, verify.Options{})
				options.Now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
				options.Verify = verify.Options{Seal: seal, ExpectHead: seal.Head, EarlierHeads: []string{seal.Head}}
				erased, a, err := erase(t, source, anonymize.Plan{Name: "copy"}, options)
				check(t, err)
				wantOutcome(t, a, "")
				copies, attestations = append(copies, erased), append(attestations, signed(t, a))
				wantNoTraceOf(t, a, seal.Fingerprint, seal.Checksum.SHA256, base64.StdEncoding.EncodeToString(seal.Salt))

				a.Pins, a.Seal = nil, "" // both are under a random salt
				text := strings.ReplaceAll(string(must(json.Marshal(a))), `\\`, `\`)
				incidental := strings.NewReplacer(source, "", seal.Checksum.Name, "", seal.Time.Format(time.RFC3339), "")
				told = append(told, incidental.Replace(text))
			}
			if told[0] != told[1] {
				t.Errorf("the attestations differ:\n%s\n%s", told[0], told[1])
			}
			wantVerify(t, copies[0], with(attestations[1]), "")
			if !must(attestations[1].Left(opened(t, copies[0]).Records)) {
				t.Error("the pins depend on the erased value")
			}
		})
	}
}

func opened(t *testing.T, path string) *verify.Ledger {
	l := must(verify.Open(context.Background(), verify.Options{}, formats.InputAt(path, nil)))
	t.Cleanup(func() { check(t, l.Close()) })
	return l
}

func wantNoTraceOf(t *testing.T, handedOut any, secrets ...string) {
	t.Helper()
	text := string(must(json.Marshal(handedOut)))
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%s is in %s", secret, text)
		}
	}
}

func TestDeletionLeavesNoTagOfTheDeleted(t *testing.T) {
	options := about(zoe)
	options.Verify.Seal = sealOf(t, before, verify.Options{})
	options.Request = &statement.Request{Runs: []string{zoeRun}}
	for _, earlier := range []string{before, ""} {
		a := must(anonymize.Attest(earlier, data("erasure/delete-vacuum.db"), options))
		if a.Changes.Deleted != 4 || a.Pins.Deleted != nil || string(a.Pins.Salt) == string(options.Verify.Seal.Salt) {
			t.Errorf("the pins are %+v", a.Pins)
		}
	}
}

func TestLaterErasureHandsOutNothingOfTheEarlierResult(t *testing.T) {
	source := ledgerOf(t, imitations[2], "first@example.com", "4829173")
	once, a, err := erase(t, source, anonymize.Plan{}, about("first@example.com"))
	check(t, err)
	first, options := signed(t, a), about("4829173")
	options.Verify = with(first)
	twice, a, err := erase(t, once, anonymize.Plan{}, options)
	check(t, err)
	between := []string{first.After.Head, first.Digest("after"), base64.StdEncoding.EncodeToString(first.Pins.Salt)}
	wantNoTraceOf(t, a, append(between, first.Fingerprint, first.Checksum.SHA256)...)

	both := with(first, signed(t, a))
	draft := report.Start(report.Settings{}, &both)
	wantNoTraceOf(t, draft.Finish(wantVerify(t, twice, both, ""), time.Now()), between...)
}

// The files were made by the release that wrote version 1, which called all three cases verified.
func TestVersion1LaundersNothing(t *testing.T) {
	frozen := func(name string) string { return data("erasure/version-1/" + name) }
	seal := must(seal.Read(frozen("before.seal")))
	defer func() { check(t, seal.Close()) }()
	seal.Trusted = true
	for _, c := range []struct{ erasures, want string }{
		{"first honest", ""},
		{"first planted", "erasure-unconfirmed"},
		{"first planted resealed", "erasure-unconfirmed"},
	} {
		options, names := verify.Options{Seal: seal}, strings.Fields(c.erasures)
		for _, name := range names {
			a := must(erasure.Read(frozen(name + ".attestation.json")))
			a.Trusted = true
			options.Attestations = append(options.Attestations, a)
		}
		wantVerify(t, frozen(names[len(names)-1]+".db"), options, c.want)
	}
}

func TestOwnSealOfACopyConfirmsTheNextErasure(t *testing.T) {
	once, a, err := erase(t, data("samples/meshflow.db"), anonymize.Plan{}, about("Ilsabet"))
	check(t, err)
	options := about("Oswin")
	options.Verify = with(signed(t, a))
	twice, a, err := erase(t, once, anonymize.Plan{}, options)
	check(t, err)
	both := with(options.Verify.Attestations[0], signed(t, a))
	both.Seal = sealOf(t, once, verify.Options{})
	wantVerify(t, twice, both, "")
}

func TestReportWithholdsWhatVersion1Holds(t *testing.T) {
	old := must(erasure.Read(data("v1/attestation.json")))
	options := with(old)
	draft := report.Start(report.Settings{}, &options)
	result := must(verify.Files(options, data("erasure/anonymize-vacuum.db")))
	wantNoTraceOf(t, draft.Finish(result, time.Now()), old.Digest("before"), `"size":57344`)
}
