package anonymize_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
)

// indexed is changed for SQL that needs the full-text module.
func indexed(t *testing.T, path, sql string) string {
	t.Helper()
	path = write(t, "indexed.db", must(os.ReadFile(path)))
	conn := must(sqlite3.Open(formats.FileURI(path)))
	check(t, fts5.Register(conn))
	check(t, errors.Join(conn.Exec("PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=OFF;"+sql), conn.Close()))
	return path
}

const (
	overLedger = `CREATE VIRTUAL TABLE search USING fts5(input_task, output_content, content=step_records, content_rowid=id);`
	rebuild    = `INSERT INTO search(search) VALUES('rebuild');`
	ownText    = `CREATE VIRTUAL TABLE search USING fts5(body, prefix=2); INSERT INTO search VALUES('Call ` + zoeMail + `'), ('Order kettles');`
)

func TestFullTextIndexesAreRebuilt(t *testing.T) {
	for _, sql := range []string{overLedger + rebuild, ownText} {
		path, a, err := erase(t, indexed(t, before, sql), anonymize.Plan{}, about(zoeMail))
		check(t, err)
		wantOutcome(t, a, "")
		if bytes.Contains(must(os.ReadFile(path)), []byte("chard")) {
			t.Error("the index has kept a word")
		}
		indexed(t, path, `INSERT INTO search(search, rank) VALUES('integrity-check', 1)`)
	}
	textless := indexed(t, before, `CREATE VIRTUAL TABLE search USING fts5(body, content='')`)
	if _, _, err := erase(t, textless, anonymize.Plan{}, about(zoeMail)); !errors.Is(err, formats.ErrFullText) {
		t.Errorf("got %v", err)
	}
}

func TestFullTextIndexesAreSearched(t *testing.T) {
	for name, c := range map[string]struct{ index, erasure, want string }{
		"forgotten": {overLedger + rebuild, "", "file-residue"},
		"rebuilt":   {overLedger + rebuild, rebuild, ""},
		"deleted":   {ownText, "DELETE FROM search WHERE rowid=1;", "file-residue"},
		"optimised": {ownText, "DELETE FROM search WHERE rowid=1; INSERT INTO search(search) VALUES('optimize');", ""},
		"no text":   {`CREATE VIRTUAL TABLE search USING fts5(body, content='');`, "", "not-searched"},
	} {
		t.Run(name, func(t *testing.T) {
			source := indexed(t, before, c.index)
			after := indexed(t, source, redactRun+c.erasure+"VACUUM")
			wantOutcome(t, must(anonymize.Attest(source, after, about(zoeMail))), c.want)
		})
	}
}

func TestPartOfAnotherTablesStringIsADoubtWithoutIdentifiers(t *testing.T) {
	source := changed(t, before, "CREATE TABLE notes(id, body); INSERT INTO notes VALUES(1, 'Call "+zoeMail+" today')")
	path, _, err := erase(t, source, anonymize.Plan{}, about(zoeMail))
	check(t, err)
	wantOutcome(t, must(anonymize.Attest(source, path, anonymize.Options{})), "no-subjects not-compared")
}
