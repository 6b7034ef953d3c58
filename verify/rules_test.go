package verify_test

import (
	"bytes"
	"encoding/csv"
	"path"
	"slices"
	"strconv"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
)

func TestEverydayCases(t *testing.T) { casetest.Run(t, "everyday") }

func TestResavingExcusesNoCSVWhoseChainIsBroken(t *testing.T) {
	const recorder = "flightrecorder/csv-dates-respelled.csv"
	type table = [][]string
	renumber := func(rows table) table {
		for i := range rows[1:] {
			rows[i+1][0] = strconv.Itoa(i + 1)
		}
		return rows
	}
	for name, c := range map[string]struct {
		file   string
		change func(table) table
		code   string
	}{
		"missing":  {recorder, func(rows table) table { return slices.Delete(rows, 5, 6) }, "records-missing"},
		"unlinked": {recorder, func(rows table) table { return renumber(slices.Delete(rows, 5, 6)) }, "missing-parent"},
		"repeated": {recorder, func(rows table) table { return append(rows, rows[len(rows)-1]) }, "duplicate-record"},
		"broken": {"cases/meshflow/shell-csv.csv", func(rows table) table {
			for _, row := range rows[1:] {
				row[slices.Index(rows[0], "timestamp")] = "2 January 2027"
			}
			return renumber(slices.Delete(rows, 3, 4))
		}, "broken-link"},
	} {
		t.Run(name, func(t *testing.T) {
			rows := must(csv.NewReader(bytes.NewReader(casetest.Read(t, c.file))).ReadAll())
			var out bytes.Buffer
			if err := csv.NewWriter(&out).WriteAll(c.change(rows)); err != nil {
				t.Fatal(err)
			}
			// A named writer spares the search for another recipe, which a file without a matching hash sets off.
			writer := must(verify.WriterNamed(path.Base(path.Dir(c.file))))
			result := must(verify.Files(verify.Options{Stdin: &out, Writer: writer}, "-"))
			var codes []string
			for _, tally := range result.Tallies {
				codes = append(codes, string(tally.Code))
			}
			if !slices.Contains(codes, c.code) || slices.Contains(codes, "no-hash-holds") {
				t.Errorf("got %q, want %s and no excuse", codes, c.code)
			}
		})
	}
}

func TestAnIntactSealByAnUntrustedSignerIsADoubt(t *testing.T) {
	file := casetest.Copy(t, "samples/meshflow.json")
	casetest.Want(t, verify.Options{Seal: casetest.TrustedSeal(t, verify.Options{}, file)}, file)
	casetest.Want(t, verify.Options{Seal: casetest.UntrustedSeal(t, verify.Options{}, file)}, file, "seal-untrusted")
}

// In perRunDB, the only run that mentions the refund request 1746 has the ids 9 to 13, and the next run 14 to 18.
const (
	perRunDB  = "browse/meshflow-per-run.db"
	deleteRun = "DELETE FROM step_records WHERE id BETWEEN 9 AND 13; VACUUM;"
)

// attestDeletion attests deleteRun, for a checker who trusts the signer or somebody else.
func attestDeletion(t *testing.T, trusted bool) verify.Options {
	about := anonymize.Options{Subjects: must(anonymize.NewSubjects("request 1746"))}
	attested := must(anonymize.Attest(casetest.Copy(t, perRunDB), casetest.AfterSQL(t, perRunDB, deleteRun), about))
	signer := casetest.Signer(t)
	var envelope bytes.Buffer
	must(anonymize.Sign(&envelope, attested, signer))
	read := must(erasure.Read(casetest.Write(t, "attestation.json", envelope.Bytes())))
	if !trusted {
		signer = casetest.Signer(t)
	}
	read.DecideTrust(signer.Chain[0])
	return verify.Options{Attestations: []*erasure.Attestation{read}}
}

func TestAnAttestationByAnUntrustedSignerLiftsNothing(t *testing.T) {
	erased := casetest.AfterSQL(t, perRunDB, deleteRun)
	casetest.Want(t, attestDeletion(t, true), erased)
	casetest.Want(t, attestDeletion(t, false), erased, "gap@9")
}

func TestAnAttestationLiftsOnlyAGapThatItAccountsForWhole(t *testing.T) {
	wider := casetest.AfterSQL(t, perRunDB, "DELETE FROM step_records WHERE id BETWEEN 14 AND 18;"+deleteRun)
	casetest.Want(t, attestDeletion(t, true), wider, "gap@9")
}
