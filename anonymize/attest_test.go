package anonymize_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ledgerproof/anonymize"
	"ledgerproof/verify"
	"ledgerproof/verify/statement"
)

var before = data("erasure/ledger-before.db")

func TestAttestTheWritersOwnErasures(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"ledger-before.db", "anonymize-vacuum.db", ""},
		{"ledger-before.db", "anonymize-rehashed.db", ""},
		{"ledger-before.db", "delete-vacuum.db", ""},
		{"export-before.json", "export-anonymized.json", ""},
		{"ledger-before.db", "anonymize-free-pages.db", "file-residue"},
		{"compressed-before.db", "compressed-free-pages.db", "file-residue"},
		{"wal-before.db", "wal-after.db", "file-residue"},
		{"checkpoint-before.db", "checkpoint-after.db", "live-residue"},
		{"other-run-before.db", "other-run-after.db", "live-residue"},
		{"metadata-before.json", "metadata-after.json", "live-residue"},
		{"export-before.json", "verdict-changed.json", "other-change"},
		{"export-before.json", "record-dropped.json", "other-change"},
	} {
		t.Run(c.after, func(t *testing.T) {
			wantOutcome(t, must(anonymize.Attest(data("erasure/"+c.before), data("erasure/"+c.after), about(zoe, zoeMail, "+1 555 0142"))), c.want)
		})
	}
}

const newRun = `INSERT INTO step_records(id, run_id, step_id, node_id, node_kind, input_task, output_content, verdict, timestamp, metadata)
	VALUES(%s, 'later', 'ffffffff', 'n', 'python', 'a', 'b', 'commit', '2027-02-01T00:00:00+00:00', '{}');`

func TestAttestChangesUnderCover(t *testing.T) {
	const checkpoints = "INSERT INTO workflow_checkpoints(run_id, data, created_at) VALUES('other', '{}', '2027'), ('" + zoeRun + "', '{\"task\": \"x\"}', '2027');"
	source := changed(t, before, checkpoints)
	for name, c := range map[string]struct{ sql, want string }{
		"appended":                {redactRun + fmt.Sprintf(newRun, "NULL"), ""},
		"a note is redacted":      {redactRun + "UPDATE step_records SET block_reason='[REDACTED]' WHERE id=4;", ""},
		"its checkpoint goes":     {deleteRun + "DELETE FROM workflow_checkpoints WHERE run_id<>'other';", ""},
		"a cost":                  {redactRun + "UPDATE step_records SET cost_usd=0 WHERE id=4;", "other-change"},
		"a new note":              {redactRun + `UPDATE step_records SET metadata='{"approved": "[REDACTED]"}' WHERE id=4;`, "other-change"},
		"one text of two":         {redactRun + "UPDATE step_records SET input_task='[REDACTED]' WHERE id=8;", "other-change"},
		"text of another run":     {redactRun + "UPDATE step_records SET output_content='x' WHERE id=8;", "other-change"},
		"a hash":                  {redactRun + "UPDATE step_records SET entry_hash=prev_hash WHERE id=6;", "other-change"},
		"a dropped column":        {redactRun + "ALTER TABLE step_records DROP COLUMN cost_usd;", "other-change"},
		"a record in the gap":     {deleteRun + fmt.Sprintf(newRun, "4"), "other-change"},
		"another checkpoint":      {redactRun + "UPDATE workflow_checkpoints SET approved=1 WHERE run_id='other';", "other-change"},
		"its checkpoint approved": {redactRun + "UPDATE workflow_checkpoints SET approved=1 WHERE run_id<>'other';", "other-change"},
		"another run goes too":    {deleteRun + "DELETE FROM step_records WHERE id>6;", "other-change"},
		"nothing":                 {"PRAGMA secure_delete=ON;", "live-residue nothing-erased"},
		"a new table":             {redactRun + "CREATE TABLE mail(body); INSERT INTO mail VALUES(CAST('to " + zoeMail + "' AS BLOB));", "live-residue other-change"},
		"a view's text":           {redactRun + "CREATE VIEW v AS SELECT '" + zoeMail + "';", "live-residue other-change"},
		"a full-text index":       {redactRun + "CREATE TABLE ft_segdir(level); CREATE TABLE ft_segments(blockid, block);", "not-searched other-change"},
		"a generated column":      {redactRun + "CREATE TABLE g(a, b AS (a||a));", "not-searched other-change"},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutcome(t, must(anonymize.Attest(source, changed(t, source, c.sql+"VACUUM"), about(zoe, zoeMail))), c.want)
		})
	}
}

func TestAttestWithTooLittleEvidence(t *testing.T) {
	after, failed := data("erasure/anonymize-vacuum.db"), "UPDATE step_records SET verdict='reject' WHERE id=1; VACUUM"
	wantOutcome(t, must(anonymize.Attest(before, after, anonymize.Options{})), "no-subjects")
	wantOutcome(t, must(anonymize.Attest("", after, about(zoe))), "not-compared")
	wantOutcome(t, must(anonymize.Attest(before, after, about("nobody@example.com"))), "nothing-erased other-change")
	wantOutcome(t, must(anonymize.Attest(changed(t, before, failed), changed(t, after, failed), about(zoe))), "before-failed")
	wantOutcome(t, must(anonymize.Attest(before, exported(t, after, ".json", verify.Options{}), about(zoe))), "not-searched")

	listed := about(zoe)
	listed.Request = &statement.Request{Runs: []string{"f311fd31-7302-4761-a7f8-cc45a1fe0bb6"}}
	wantOutcome(t, must(anonymize.Attest(before, changed(t, after, "DELETE FROM step_records WHERE id>6"), listed)), "")
	wantOutcome(t, must(anonymize.Attest(before, after, listed)), "nothing-erased")
}

func TestSealStandsInForBefore(t *testing.T) {
	options := about(zoe, zoeMail)
	options.Verify.Seal = sealOf(t, before, verify.Options{})
	attest := func(sql string) *statement.Attestation {
		return must(anonymize.Attest("", changed(t, before, sql+"VACUUM"), options))
	}
	wantOutcome(t, attest(redactRun), "seal-only")
	wantOutcome(t, must(anonymize.Attest("", data("erasure/anonymize-rehashed.db"), options)), "seal-only")
	wantOutcome(t, attest(redactRun+"UPDATE step_records SET verdict='reject' WHERE id=4;"), "other-change seal-only")
	wantOutcome(t, attest(redactRun+"DELETE FROM step_records WHERE id=6;"), "other-change seal-only")
	wantOutcome(t, attest(redactRun+"UPDATE step_records SET block_reason='[REDACTED]' WHERE id=4;"), "not-compared seal-only")
	wantOutcome(t, attest(deleteRun), "seal-only unexplained-erasure")

	options.Request = &statement.Request{Runs: []string{zoeRun}}
	check := with(signed(t, attest(deleteRun)))
	check.Seal = options.Verify.Seal
	wantVerify(t, data("erasure/delete-vacuum.db"), check, "erasure-unconfirmed gap")

	options.Verify.Seal.Trusted = false
	wantOutcome(t, attest(redactRun), "not-compared")
}

func TestResidueIsNotBlamedOnCurrentValues(t *testing.T) {
	const fill = `PRAGMA secure_delete=OFF; CREATE TABLE notes(body); CREATE INDEX by_body ON notes(body);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<40) INSERT INTO notes SELECT `
	after := data("erasure/anonymize-vacuum.db")
	long := fill + `printf('%.*c %s', i*450, 'x', '` + zoeMail + `') FROM n; PRAGMA secure_delete=ON; VACUUM`
	wantOutcome(t, must(anonymize.Attest(changed(t, before, long), changed(t, after, long), about(zoeMail))), "live-residue")
	namesake := fill + `'Brûlépain-Quistgaard ' || i FROM n; DELETE FROM notes WHERE rowid>5`
	wantOutcome(t, must(anonymize.Attest(changed(t, before, namesake), changed(t, after, namesake), about("Brûlépain-Quist"))), "")
}

func TestResidueInUTF16(t *testing.T) {
	table := func(sql string) string {
		return changed(t, write(t, "empty.db", nil), `PRAGMA encoding='UTF-16le'; PRAGMA secure_delete=OFF;
			CREATE TABLE step_records(id INTEGER PRIMARY KEY, step_id); CREATE TABLE notes(body);
			INSERT INTO notes VALUES('first'), ('a letter from `+zoe+`'), ('last');`+sql)
	}
	wantOutcome(t, must(anonymize.Attest("", table(""), about(zoe))), "live-residue not-compared")
	wantOutcome(t, must(anonymize.Attest("", table("DELETE FROM notes WHERE rowid=2"), about(zoe))), "file-residue not-compared")
}

func TestEventsAndTextAroundTheRecordsAreSearched(t *testing.T) {
	was, now := data("erasure/export-before.json"), data("erasure/export-anonymized.json")
	wrapped := write(t, "wrapped.json", fmt.Appendf(nil, `{"exported_for": %q, "steps": %s}`, zoeMail, must(os.ReadFile(now))))
	wantOutcome(t, must(anonymize.Attest(was, wrapped, about(zoeMail))), "live-residue")
	for _, line := range []string{`{"intent": "mail ` + zoeMail + `"}`, `{"torn": "` + zoeMail} {
		options := about(zoeMail)
		options.Verify.Events = write(t, "events.ndjson", []byte("{}\n"+line))
		wantOutcome(t, must(anonymize.Attest(was, now, options)), "live-residue")
	}
}

func TestNothingRepeatsAnIdentifier(t *testing.T) {
	sql := fmt.Sprintf(`CREATE TABLE "%[1]s"("%[1]s"); INSERT INTO "%[1]s" VALUES('%[1]s'); ALTER TABLE step_records ADD "x%[1]sx" DEFAULT '%[1]s';
		UPDATE step_records SET metadata='{"%[1]s": 1}'`, zoeMail)
	for column := range strings.FieldsSeq("run_id step_id node_id node_kind input_task verdict block_reason cost_usd timestamp prev_hash tenant_id") {
		sql += fmt.Sprintf(", %s='%s ' || id", column, zoeMail)
	}
	planted := write(t, zoeMail+".db", must(os.ReadFile(changed(t, before, sql+", entry_hash='brulepainbrulepainbrulepainbrulepain'"))))
	options := about(zoeMail, "brulepain")
	options.Request = &statement.Request{Case: "for " + strings.ToUpper(zoeMail), Runs: []string{zoeMail + " 3"}, Kept: []statement.Kept{{What: zoeMail}}}
	var told []byte
	for _, pair := range [][2]string{{before, planted}, {planted, before}, {planted, changed(t, planted, "UPDATE step_records SET input_task='[REDACTED]', metadata='{}'")}} {
		a := must(anonymize.Attest(pair[0], pair[1], options))
		if told = append(told, must(json.Marshal(a))...); a.Verdict != statement.Refuted {
			t.Errorf("the outcome is %s", a.Verdict)
		}
	}
	_, err := anonymize.Attest(before, planted+".missing", options)
	if text := strings.ToLower(string(told) + err.Error()); strings.Contains(text, "orchard") || strings.Contains(text, "brulepain") {
		t.Errorf("an identifier is shown in %s", text)
	}
}

func TestPatternsAreCountedInErasedRecords(t *testing.T) {
	const note = `UPDATE step_records SET block_reason='help@example.org, +44 20 7946 0000, DE89 3704 0044 0532 0130 00, 4111 1111 1111 1111, ` +
		`192.0.2.7 and 2001:db8::1, but not 4111 1111 1111 1112, 300.1.1.1 or 2027-01-02T14:45:22' WHERE id IN (1, 4);`
	source := changed(t, before, note)
	a := must(anonymize.Attest(source, changed(t, source, redactRun), about(zoe)))
	want := []statement.PatternCount{{Name: "e-mail addresses", Count: 1}, {Name: "IBANs", Count: 1}, {Name: "card numbers", Count: 1},
		{Name: "IP addresses", Count: 2}, {Name: "phone numbers", Count: 1}}
	if !slices.Equal(a.Search.Patterns, want) {
		t.Errorf("got %v", a.Search.Patterns)
	}
}

func TestDeadline(t *testing.T) {
	for _, c := range []struct{ form, due, note string }{
		{"received: 31 January 2027\nerased: 2027-03-01", "2027-03-01", "erasure is dated within"},
		{"received: 2026-02-07\ninformed: 2026-03-10", "2026-03-09", "1 day after"},
		{"received: 2026-02-07\nextended: 2026-03-09", "2026-05-07", "Public holidays"},
		{"received: 2026-03-06\nextended: 2026-03-20", "2026-06-08", "Saturday or Sunday"},
		{"received: 2028-01-31\ninformed: 2028-03-02", "2028-02-29", "2 days after"},
		{"received: 2027-11-30\nextended: 2027-12-30\nground: Art. 17(1)(b)", "2028-02-29", "no declared date"},
		{"received: 2027-03-05\nextended: 2027-04-06", "2027-04-05", "extends nothing"},
	} {
		options := anonymize.Options{Request: must(anonymize.ReadRequest(write(t, "request.yaml", []byte(c.form))))}
		d := must(anonymize.Attest("", data("erasure/export-anonymized.json"), options)).Deadline
		if d.Due != c.due || !strings.Contains(strings.Join(d.Notes, " "), c.note) {
			t.Errorf("%q gives %+v", c.form, d)
		}
	}
	for _, bad := range []statement.Request{{Received: "soon"}, {Ground: "g"}, {Kept: []statement.Kept{{Exception: "f"}}}} {
		if _, err := anonymize.Attest("", before, anonymize.Options{Request: &bad}); err == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
	if blank := must(json.Marshal(must(anonymize.ReadRequest(write(t, "form", []byte(anonymize.RequestTemplate)))))); string(blank) != "{}" {
		t.Errorf("the template declares %s", blank)
	}
}
