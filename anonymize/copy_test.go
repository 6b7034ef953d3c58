package anonymize_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/internal/browse"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// exported returns a ledger in the container that a file name's ending stands for.
func exported(t testing.TB, path, ending string, options verify.Options) string {
	target := filepath.Join(t.TempDir(), "export"+strings.Replace(ending, ".sql", ".db", 1))
	must(browse.Export(context.Background(), browse.Source{Path: path, Options: options}, "", browse.Target{Path: target}))
	if ending != ".sql" {
		return target
	}
	file, dump := must(formats.Open(target, formats.Options{})), []byte("BEGIN TRANSACTION;\n")
	for table, err := range file.Tables() {
		var columns []string
		for _, column := range table.Columns {
			columns = append(columns, formats.QuoteName(column.Name))
		}
		dump = fmt.Appendf(dump, "CREATE TABLE %s(%s);\n", table.Name, strings.Join(columns, ","))
		check(t, errors.Join(err, table.Each(func(_ int, r *formats.Record) error {
			dump = fmt.Appendf(dump, "INSERT INTO %s VALUES", table.Name)
			for i := range r.Items {
				dump = formats.AppendSQLLiteral(append(dump, "(,"[min(i, 1)]), &r.Items[i])
			}
			dump = append(dump, ");\n"...)
			return nil
		})))
	}
	check(t, file.Close())
	return write(t, "export.sql", append(dump, "COMMIT;\n"...))
}

func TestSealEraseVerifyTamperVerify(t *testing.T) {
	for _, sample := range []struct {
		file, subject string
		keys          [][]byte
	}{
		{"meshflow.db", "ilsabet.crumhollow@example.com", nil},
		{"flightrecorder.db", "testa@example.com", nil},
		{"proofchain.json", "osk.marrowby@example.com", keyIn("samples/proofchain.key")},
		{"plain.jsonl", "Exempla", nil},
	} {
		for _, ending := range []string{".json", ".jsonl", ".csv", ".db", ".sql"} {
			for _, keep := range []bool{false, true} {
				t.Run(fmt.Sprint(sample.file, ending, " keep ", keep), func(t *testing.T) {
					t.Parallel()
					options := about(sample.subject)
					options.Verify.Keys = sample.keys
					source := exported(t, data("samples/"+sample.file), ending, options.Verify)
					options.Verify.Seal = sealOf(t, source, options.Verify)
					erased, a, err := erase(t, source, anonymize.Plan{KeepHashes: keep}, options)
					check(t, err)
					wantOutcome(t, a, "")
					if content := must(os.ReadFile(erased)); bytes.Contains(content, []byte(sample.subject)) || a.After.Container != a.Before.Container {
						t.Fatalf("the copy is %s and holds %q", a.After.Container, content)
					}
					if verified := a.After.Verdict == string(finding.Verified); verified == keep {
						t.Fatalf("on its own the copy is %s: %v", a.After.Verdict, a.After.Tallies)
					}
					options.Verify.Attestations = []*erasure.Attestation{signed(t, a)}
					wantVerify(t, erased, options.Verify, "")

					options.Verify.Seal = nil
					result := must(verify.Files(options.Verify, replaced(t, erased, field.Redacted, "[REDACTEE]")))
					if !slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Code == finding.ErasureChanged && f.Record != "" }) {
						t.Errorf("the edit is not named: %+v", result.Findings)
					}
				})
			}
		}
	}
}

func TestCopyKeepsItsSourcesVerdict(t *testing.T) {
	for _, c := range []struct {
		file, subject, run, want string
		keys                     [][]byte
	}{
		{file: "erasure/checkpoint-before.db", subject: zoe},
		{file: "erasure/checkpoint-before.db", subject: zoe, run: zoeRun},
		{file: "erasure/other-run-before.db", subject: zoe},
		{file: "erasure/metadata-before.json", subject: zoe},
		{file: "meshflow/two-writers-db.db", subject: "intake"},
		{file: "meshflow/shell-csv-carets.csv", subject: "example.com"},
		{file: "meshflow/dump-replace.sql", subject: "example.com"},
		{file: "flightrecorder/sqlite340.csv", subject: "example.com"},
		{file: "proofchain/sorted.json", subject: "example.com", keys: keyIn("samples/proofchain.key")},
		{file: "erasure/agent-bom-honest.db", subject: "taro@example.com", keys: keyIn("erasure/hmac.key")},
		{file: "browse/agentmesh-export-honest.json", subject: "taro@example.com"},
		{file: "browse/chainwatch-honest.jsonl", subject: "Test Person"},
		{file: "erasure/fork-db.db", subject: "Oswin", want: "fork-copy"},
		{file: "erasure/legacy-then-hashed-db.db", subject: "example.com", want: "unhashed-record"},
		{file: "flightrecorder/threads-stale-parent.db", subject: "nobody", run: "billing", want: "fork restart stale-parent"},
	} {
		for _, keep := range []bool{false, true} {
			t.Run(fmt.Sprint(c.file, c.run, " keep ", keep), func(t *testing.T) {
				t.Parallel()
				options, plan := about(c.subject), anonymize.Plan{KeepHashes: keep, Runs: strings.Fields(c.run)}
				options.Verify.Keys = c.keys
				options.Request = &statement.Request{Runs: plan.Runs}
				erased, a, err := erase(t, data(c.file), plan, options)
				check(t, err)
				if got := codes(a.Tallies); a.Changes.Redacted == 0 || strings.Contains(got, "other-change") || strings.Contains(got, "file-residue") {
					t.Fatalf("%d records were redacted: %+v", a.Changes.Redacted, a.Findings)
				}
				if !keep {
					wantVerify(t, erased, options.Verify, c.want)
				}
				options.Verify.Attestations = []*erasure.Attestation{signed(t, a)}
				got, source := must(verify.Files(options.Verify, erased)), finding.Verdict(a.Before.Verdict)
				if got.Verdict.Worse(source) != got.Verdict || a.Verdict == statement.Upheld && got.Verdict != source {
					t.Errorf("the source is %s and the copy %s: %+v", source, got.Verdict, got.Findings)
				}
			})
		}
	}
}

func TestRecomputedHashesAreThoseOfTheWritersTutorial(t *testing.T) {
	erased, _, err := erase(t, before, anonymize.Plan{Runs: []string{zoeRun}}, anonymize.Options{})
	check(t, err)
	hashes := func(path string) (list []string) {
		l := must(verify.Open(context.Background(), verify.Options{}, formats.InputAt(path, nil)))
		check(t, errors.Join(l.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
			list = append(list, string(row.Hash()))
			return nil
		}), l.Close()))
		return list
	}
	if got, want := hashes(erased), hashes(data("erasure/anonymize-rehashed.db")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCopyOfANewestFirstExport(t *testing.T) {
	lines := slices.Collect(bytes.Lines(must(os.ReadFile(exported(t, data("samples/flightrecorder.db"), ".jsonl", verify.Options{})))))
	slices.Reverse(lines)
	erased, a, err := erase(t, write(t, "newest.jsonl", slices.Concat(lines...)), anonymize.Plan{}, about("dummy@example.com"))
	check(t, err)
	wantOutcome(t, a, "")
	wantVerify(t, erased, verify.Options{}, "")
}

func TestCopyErasesNamesNumbersAndOtherTables(t *testing.T) {
	source := changed(t, before, fmt.Sprintf(`UPDATE step_records SET metadata='{"%[1]s": {"%[1]s": 5550142, "to %[1]s": 1}, "tool": "mail"}' WHERE id=1;
		CREATE TABLE contacts(name, note, PRIMARY KEY(name)) WITHOUT ROWID; INSERT INTO contacts VALUES('a', 'keep'), ('b', '%[1]s');
		CREATE TABLE log(body); CREATE TRIGGER copy AFTER UPDATE ON contacts BEGIN INSERT INTO log VALUES(old.note); END;`, zoeMail))
	erased, a, err := erase(t, source, anonymize.Plan{}, about(zoeMail, "5550142"))
	check(t, err)
	wantOutcome(t, a, "")
	const want = `{"[REDACTED]": {"[REDACTED]": "[REDACTED]", "[REDACTED] 2": 1}, "tool": "mail"}`
	if content := must(os.ReadFile(erased)); a.Changes.OtherRows != 1 || !bytes.Contains(content, []byte(want)) || !bytes.Contains(content, []byte("keep")) {
		t.Errorf("%d other rows were erased, or the copy lacks %s", a.Changes.OtherRows, want)
	}
}

func TestCopyLeavesIDsAndSaysSo(t *testing.T) {
	_, a, err := erase(t, before, anonymize.Plan{}, about(zoe, zoeRun))
	check(t, err)
	if wantOutcome(t, a, "live-residue"); a.Findings[0].Field != "run_id" {
		t.Errorf("got %+v", a.Findings[0])
	}
}

func TestCopyRefuses(t *testing.T) {
	// The guard is the only doubt, and it stands before the text that goes.
	const header = "seq,data,prev_hash,hash\n"
	first := hashing.Sum([]byte("opened"))
	second := hashing.Sum(append([]byte("=Exempla"), first[:]...))
	guarded := write(t, "guarded.csv", fmt.Appendf(nil, "%s1,opened,,%s\n2,'=Exempla,%[2]s,%s\n", header, first[:], second[:]))
	for _, c := range []struct{ path, run, want string }{
		{data("samples/meshflow-edited.db"), "", "has failed"},
		{data("samples/proofchain.json"), "", "without its key"},
		{data("meshflow/writer-csv.csv"), "", "no hash"},
		{before, "case-0", "no run case-0"},
		{before, "of-Exempla", "no run [run 1]"},
		{guarded, "", "would verify"},
	} {
		if _, _, err := erase(t, c.path, anonymize.Plan{Runs: strings.Fields(c.run)}, about("Exempla")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.path, err, c.want)
		}
	}
}
