package verify_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestResavedLedgers(t *testing.T) { casetest.Run(t, "resaved") }

func replaced(t *testing.T, name string, pairs ...string) string {
	t.Helper()
	text := string(casetest.Read(t, name))
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%s has no %q", name, pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return casetest.Write(t, "ledger", []byte(text))
}

func TestRowsOfTotalsAndUnitsAccuseNobody(t *testing.T) {
	text := string(casetest.Read(t, "flightrecorder/sqlite340.csv"))
	header, rows, _ := strings.Cut(text, "\n")
	for name, saved := range map[string]string{
		"totals":       text + "Total,,,,,,,,,,812.5,,,,\n",
		"short totals": text + "Total,812.5\n",
		"summed ids":   text + "325,,,,,,,,,,812.5,,,,\n",
		"units":        header + "\n,uuid,UTC,,,,,,,,ms,,hex,hex,hex\n" + rows,
	} {
		t.Run(name, func(t *testing.T) {
			result := casetest.Want(t, verify.Options{}, casetest.Write(t, "ledger.csv", []byte(saved)), "not-a-record")
			if result.Records != 25 {
				t.Errorf("got %d records", result.Records)
			}
		})
	}
}

func TestSpreadsheetDamageInOneRowIsADoubt(t *testing.T) {
	const name, time = "flightrecorder/sqlite340.csv", "2026-06-08T08:30:31.688511"
	for _, respelled := range []string{"08/06/2026 08:30", "2026-06-08T08:30:31.689", "46181.3545334318"} {
		casetest.Want(t, verify.Options{}, replaced(t, name, time, respelled), "export-altered@1")
	}
	casetest.Want(t, verify.Options{}, replaced(t, name, "=SUM(A1:A9)", "36"), "export-altered@7")
	casetest.Want(t, verify.Options{}, replaced(t, name, time, "2026-06-08T08:30:32.688511"), "hash-mismatch@1")
}

func TestDumpThatLoadsOtherRows(t *testing.T) {
	const name, insert = "meshflow/dump-replace.sql", "INSERT INTO step_records"
	before := func(statement string) []string { return []string{insert, statement + "\n" + insert} }
	after := func(statement string) []string { return []string{"COMMIT;", statement + "\nCOMMIT;"} }
	const rewrite = "CREATE TRIGGER tidy AFTER INSERT ON %s BEGIN UPDATE OR IGNORE \"Step_Records\" SET blocked=0; END;"
	const guard = "CREATE TRIGGER guard BEFORE %s ON step_records BEGIN SELECT RAISE(%s); END;"
	for title, c := range map[string]struct {
		edit []string
		want []string
	}{
		"rewriting trigger":   {before(fmt.Sprintf(rewrite, "step_records")), []string{"meddling-trigger", "rows-differ"}},
		"on another table":    {before("CREATE TABLE x(a);" + fmt.Sprintf(rewrite, "x")), []string{"meddling-trigger", "rows-differ"}},
		"after the rows":      {after(fmt.Sprintf(rewrite, "step_records")), []string{"meddling-trigger"}},
		"discarding trigger":  {before(fmt.Sprintf(guard, "INSERT", "IGNORE")), []string{"meddling-trigger", "rows-differ"}},
		"refusing inserts":    {before(fmt.Sprintf(guard, "INSERT", "ABORT, 'no'")), []string{"rows-differ"}},
		"guard":               {before(fmt.Sprintf(guard, "UPDATE", "ABORT, 'no'")), nil},
		"guard after":         {after(fmt.Sprintf(guard, "INSERT", "ABORT, 'no'")), nil},
		"unique column":       {[]string{"verdict           TEXT", "verdict TEXT UNIQUE ON CONFLICT IGNORE"}, []string{"rows-differ"}},
		"check":               {[]string{"'{}'", "'{}' CHECK (blocked = 1)"}, []string{"rows-differ"}},
		"unique index before": {before("CREATE UNIQUE INDEX one ON step_records(verdict);"), []string{"rows-differ"}},
		"unique index after":  {after("CREATE UNIQUE INDEX one ON step_records(step_id);"), nil},
		"pragma":              {before("PRAGMA query_only=ON;"), []string{"rows-differ"}},
	} {
		t.Run(title, func(t *testing.T) { casetest.Want(t, verify.Options{}, replaced(t, name, c.edit...), c.want...) })
	}
	for _, hidden := range []string{"ANALYZE\ngo\nDELETE FROM step_records;", "CREATE TEMP TABLE x(a);"} {
		if _, err := verify.Files(verify.Options{}, replaced(t, name, after(hidden)...)); err == nil {
			t.Errorf("%q was accepted", hidden)
		}
	}
}

func TestIndexThatDisagreesWithItsTable(t *testing.T) {
	forge := func(stored, declared string) string {
		return "CREATE INDEX x ON audit_log" + stored + "; PRAGMA writable_schema=ON;" +
			"UPDATE sqlite_schema SET sql='CREATE " + declared + "' WHERE name='x'"
	}
	for title, c := range map[string]struct {
		sql   string
		sound bool
	}{
		"other values":  {forge("(upper(policy_verdict))", "INDEX x ON audit_log(policy_verdict)"), false},
		"fewer rows":    {forge("(policy_verdict) WHERE id > 1", "INDEX x ON audit_log(policy_verdict)"), false},
		"other order":   {forge("(policy_verdict DESC)", "INDEX x ON audit_log(policy_verdict)"), false},
		"not unique":    {forge("(policy_verdict)", "UNIQUE INDEX x ON audit_log(policy_verdict)"), false},
		"expression":    {forge("(upper(policy_verdict))", "INDEX x ON audit_log(lower(policy_verdict))"), false},
		"sound":         {"CREATE INDEX x ON audit_log(execution_time_ms DESC, result, id)", true},
		"sound, partly": {"CREATE INDEX x ON audit_log(lower(agent_id), result COLLATE NOCASE) WHERE id > 1", true},
	} {
		t.Run(title, func(t *testing.T) {
			want := []string{"rows-differ"}
			if c.sound {
				want = nil
			}
			casetest.Want(t, verify.Options{}, casetest.AfterSQL(t, "samples/flightrecorder.db", c.sql), want...)
		})
	}
}

func TestDatabaseWithoutItsWALSaysSo(t *testing.T) {
	for name, want := range map[string]bool{"live-without-wal.db": true, "live-with-wal.db": false} {
		result := casetest.Want(t, verify.Options{}, casetest.Copy(t, "cases/flightrecorder/"+name))
		if got := len(result.Findings) == 1 && result.Findings[0].Code == "wal-missing"; got != want {
			t.Errorf("%s: %v", name, result.Findings)
		}
	}
}

func TestSmallFileThatWouldFillMemoryIsRefused(t *testing.T) {
	for title, value := range map[string]string{
		"long": `"` + strings.Repeat("a", 20<<20) + `"`,
		"wide": "[" + strings.Repeat("0,", 900_000) + "0]",
		"deep": "[" + strings.Repeat(strings.Repeat("[", 900)+strings.Repeat("]", 900)+",", 1000) + "0]",
	} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := fmt.Fprintf(w, `{"seq":1,"data":%s,"prev_hash":"","hash":""}`+"\n", value)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := verify.Files(verify.Options{}, casetest.Write(t, "ledger", packed.Bytes())); !errors.Is(err, formats.ErrLimit) {
			t.Errorf("%s: got %v", title, err)
		}
	}
}
