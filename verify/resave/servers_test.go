//go:build unix

package resave_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

func TestHandoverCases(t *testing.T) { casetest.Run(t, "handover") }

// postgres is a server of the test's own, which listens only on a socket in its folder.
type postgres struct {
	*testing.T
	programs, dir string
	user          *syscall.Credential
}

func startPostgres(t *testing.T) *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = []string{path}
	}
	if found == nil {
		t.Skip("PostgreSQL is not installed")
	}
	// The test's own folder has too long a path for a socket, and is closed to other users.
	dir, err := os.MkdirTemp("/tmp", "pg")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &postgres{T: t, programs: filepath.Dir(found[len(found)-1]), dir: dir}
	if os.Geteuid() == 0 {
		const nobody = 65534
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	p.run("", "initdb", "-D", "data", "-U", "ledger", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	p.run("", "pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", "-F -c listen_addresses= -k "+dir)
	t.Cleanup(func() { p.run("", "pg_ctl", "stop", "-D", "data", "-m", "immediate") })
	return p
}

func (p *postgres) run(input, program string, args ...string) []byte {
	p.Helper()
	command := exec.Command(filepath.Join(p.programs, program), args...)
	command.Dir = p.dir
	command.Env = []string{"PGHOST=" + p.dir, "PGUSER=ledger", "PGDATABASE=postgres", "PGTZ=Europe/Berlin"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: p.user}
	command.Stdin = strings.NewReader(input)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		p.Fatalf("%s: %v: %s", program, err, &complaints)
	}
	return out
}

func (p *postgres) sql(statements string) []byte {
	p.Helper()
	return p.run(statements, "psql", "-qX", "-v", "ON_ERROR_STOP=1")
}

func (p *postgres) want(export []byte, findings ...string) {
	p.Helper()
	casetest.Want(p.T, verify.Options{}, casetest.Write(p.T, "export", export), findings...)
}

func TestExportsOfARealPostgreSQL(t *testing.T) {
	p := startPostgres(t)
	p.sql(string(casetest.Read(t, "cases/handover/pg-dump-inserts.sql")))
	for _, options := range []string{
		"", "--inserts", "--column-inserts", "--rows-per-insert=4", "--create --clean --if-exists", "--clean --inserts",
		"--data-only", "--data-only --column-inserts --disable-triggers", "--quote-all-identifiers",
	} {
		p.want(p.run("", "pg_dump", strings.Fields(options)...))
	}
	p.want(p.run(string(p.run("", "pg_dump", "-Fc")), "pg_restore", "-f", "-"))
	asCSV := `\copy audit_log to stdout with (format csv, header)`
	p.want(p.sql(asCSV))
	p.want(p.sql(`\copy audit_log to stdout with (header)`))
	for _, headless := range []string{`\copy audit_log to stdout`, `\copy audit_log to stdout csv`} {
		_, err := verify.Files(verify.Options{}, casetest.Write(t, "export", p.sql(headless)))
		if err == nil || !strings.Contains(err.Error(), "HEADER") {
			t.Errorf("%s: got %v", headless, err)
		}
	}

	// Ids that rollbacks used up: at the start, in the middle and at the end.
	p.sql(`UPDATE audit_log SET id = id + 100 WHERE id > 9; UPDATE audit_log SET id = id + 50 WHERE id <= 9;
		SELECT setval('audit_log_id_seq', 500);`)
	p.want(p.run("", "pg_dump"))
	p.want(p.sql(asCSV), "slice@1", "slice@10")
	p.sql(`DELETE FROM audit_log WHERE id = 55`)
	p.want(p.run("", "pg_dump"), "records-missing@5")

	p.sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public;` + string(casetest.Read(t, "cases/handover/pg-dump-copy.sql")))
	p.sql(`ALTER TABLE step_records ALTER "timestamp" TYPE timestamptz USING "timestamp"::timestamptz`)
	p.want(p.run("", "pg_dump"))

	p.sql(`CREATE TABLE plain (seq bigint, data jsonb, prev_hash text, hash text)`)
	for _, line := range casetest.Lines(t, "cases/plain/tail-cut.jsonl") {
		p.sql(`INSERT INTO plain SELECT seq, data::jsonb, prev_hash, hash
			FROM json_to_record($$` + string(line) + `$$) AS r(seq bigint, data text, prev_hash text, hash text)`)
	}
	p.want(p.run("", "pg_dump", "--table=plain"))

	p.sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public;` + string(casetest.Read(t, "cases/handover/pg-dump-inserts.sql")))
	p.sql(`ALTER TABLE audit_log ALTER "timestamp" TYPE timestamptz USING "timestamp"::timestamptz,
		ALTER tool_args TYPE jsonb USING replace(tool_args, 'NaN', '0')::jsonb, ALTER execution_time_ms TYPE real`)
	for _, options := range []string{"--inserts", "--data-only"} {
		result, err := verify.Files(verify.Options{}, casetest.Write(t, "export", p.run("", "pg_dump", options)))
		if err != nil || result.Verdict != "inconclusive" {
			t.Errorf("%s of columns that lose values: got %+v, %v", options, result.Findings, err)
		}
	}
}
