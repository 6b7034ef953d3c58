package anonymize_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"ledgerproof/anonymize"
	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

const (
	zoe     = "Zoë Brûlépain-Quist"
	zoeMail = "zbq.orchard@example.com"
	zoeRun  = "case-2291"
	// redactRun is what MeshFlow's anonymize_run does.
	redactRun = `UPDATE step_records SET input_task='[REDACTED]', output_content='[REDACTED]' WHERE run_id='` + zoeRun + `';`
	deleteRun = `DELETE FROM step_records WHERE run_id='` + zoeRun + `';`
)

var signer = must(sign.Generate("Data protection officer", sign.P256, time.Now()))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func data(name string) string { return filepath.Join("..", "testdata", filepath.FromSlash(name)) }

func keyIn(name string) [][]byte {
	return [][]byte{bytes.TrimSuffix(must(os.ReadFile(data(name))), []byte("\n"))}
}

func about(identifiers ...string) anonymize.Options {
	return anonymize.Options{Subjects: must(anonymize.NewSubjects(identifiers...))}
}

func write(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// changed returns a copy of a database after some SQL.
func changed(t testing.TB, path, sql string) string {
	t.Helper()
	path = write(t, "changed.db", must(os.ReadFile(path)))
	conn := must(sqlite3.Open(formats.FileURI(path)))
	check(t, errors.Join(conn.Exec("PRAGMA locking_mode=EXCLUSIVE; PRAGMA synchronous=OFF; PRAGMA journal_mode=DELETE;"+sql), conn.Close()))
	return path
}

// replaced returns a copy of a file in which the first old is now.
func replaced(t testing.TB, path, old, now string) string {
	t.Helper()
	content := must(os.ReadFile(path))
	if !bytes.Contains(content, []byte(old)) {
		t.Fatalf("%s has no %q", path, old)
	}
	return write(t, filepath.Base(path), bytes.Replace(content, []byte(old), []byte(now), 1))
}

func erase(t testing.TB, source string, plan anonymize.Plan, options anonymize.Options) (string, *statement.Attestation, error) {
	out := must(os.CreateTemp(t.TempDir(), "copy"))
	a, err := anonymize.Copy(source, out, plan, options)
	check(t, out.Close())
	return out.Name(), a, err
}

// signed takes an attestation through its file, and trusts it.
func signed(t testing.TB, a *statement.Attestation) *erasure.Attestation {
	var envelope bytes.Buffer
	must(anonymize.Sign(&envelope, a, signer))
	read := must(erasure.Read(write(t, "attestation.json", envelope.Bytes())))
	read.DecideTrust(signer.Chain[0])
	return read
}

func sealOf(t testing.TB, path string, options verify.Options) *seal.Seal {
	sealer := new(verify.Sealer)
	options.Extensions = []verify.Extension{sealer.Extension}
	must(verify.Files(options, path))
	var file bytes.Buffer
	must(sealer.Write(&file, signer, "test", time.Now()))
	seal := must(seal.Read(write(t, "seal", file.Bytes())))
	t.Cleanup(func() { check(t, errors.Join(seal.Close(), sealer.Close())) })
	check(t, seal.DecideTrust(statement.Trust{Own: signer.Chain[0]}, "", time.Now()))
	return seal
}

// codes lists the codes of the failures and doubts.
func codes(tallies []finding.Tally) string {
	var list []string
	for _, tally := range tallies {
		if tally.Severity != finding.Note {
			list = append(list, string(tally.Code))
		}
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func wantOutcome(t testing.TB, a *statement.Attestation, want string) {
	t.Helper()
	if got := codes(a.Tallies); got != want || (want == "") != (a.Verdict == statement.Upheld) {
		t.Fatalf("%s with [%s], want [%s]: %+v", a.Verdict, got, want, a.Findings)
	}
}

func wantVerify(t testing.TB, path string, options verify.Options, want string) *verify.Result {
	t.Helper()
	result := must(verify.Files(options, path))
	if got := codes(result.Tallies); got != want {
		t.Fatalf("verify gives [%s], want [%s]: %+v", got, want, result.Findings)
	}
	return result
}

func with(attestations ...*erasure.Attestation) verify.Options {
	return verify.Options{Attestations: attestations}
}
