package verify_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"ledgerproof/formats"
	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
)

type members map[string][]byte

func zipped(files members) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(w.Create(name)).Write(files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

func tarred(files members) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o600}))
		must(w.Write(files[name]))
	}
	must(0, w.Close())
	return out.Bytes()
}

func TestAKeyInAHandoverIsNotNamedByItsDigest(t *testing.T) {
	for _, key := range []string{strings.Repeat("5e", 40) + "\n", strings.Repeat("a long phrase ", 6)} {
		sent := zipped(members{"audit.db": casetest.Read(t, "samples/meshflow.db"), "secret": []byte(key)})
		result := must(verify.Files(verify.Options{}, casetest.Write(t, "sent", sent)))
		if len(result.Inputs) != 2 || !strings.Contains(result.Findings[0].Message, "secret is a short text") {
			t.Errorf("got %v and %v", result.Inputs, result.Findings)
		}
	}
}

func TestHandovers(t *testing.T) {
	lines := casetest.Lines(t, "samples/plain.jsonl")
	part := func(from, to int) []byte { return slices.Concat(lines[from:to]...) }
	whole, database := part(0, 12), casetest.Read(t, "samples/meshflow.db")
	live := "cases/flightrecorder/live-with-wal.db"
	for title, c := range map[string]struct {
		files            members
		ledgers, records int
		codes            string
	}{
		"a readme":       {members{"a/audit.db": database, "README": []byte("Dear auditor, here it is, as asked.\n")}, 1, 20, "not-a-ledger"},
		"a wal first":    {members{"./x.db-wal": casetest.Read(t, live+"-wal"), "x.db": casetest.Read(t, live)}, 1, 9, ""},
		"two systems":    {members{"a.db": database, "../b.jsonl": whole}, 2, 32, ""},
		"two copies":     {members{"a": whole, "b": whole}, 2, 24, ""},
		"nested":         {members{"inner": zipped(members{"a": whole})}, 1, 12, ""},
		"rotated":        {members{"log": nil, "log.1": part(8, 12), "log.10": part(0, 4), "log.2": part(4, 8)}, 1, 12, "not-a-ledger"},
		"an overlap":     {members{"a": part(3, 12), "b": part(0, 6)}, 1, 12, "overlap"},
		"a missing file": {members{"a": part(0, 4), "b": part(8, 12)}, 2, 8, "slice"},
		"a cut database": {members{"a": whole, "b": database[:5000]}, 2, 12, "unreadable-file"},
		"no hashes":      {members{"a": whole, "b": []byte("id,who,what,when\n1,a,b,c\n2,d,e,f\n")}, 2, 12, "unreadable-file"},
		"an overlap that differs": {members{"a": bytes.Replace(part(5, 12), []byte(`"data": "`), []byte(`"data": "x`), 1), "b": part(0, 6)},
			1, 13, "duplicate-record hash-mismatch fork"},
	} {
		for form, pack := range map[string]func(members) []byte{"zip": zipped, "tar": tarred} {
			t.Run(title+"/"+form, func(t *testing.T) {
				result := must(verify.Files(verify.Options{}, casetest.Write(t, "sent", pack(c.files))))
				var codes []string
				for _, tally := range result.Tallies {
					codes = append(codes, string(tally.Code))
				}
				if len(result.Ledgers) != c.ledgers || result.Records != c.records || strings.Join(codes, " ") != c.codes {
					t.Errorf("got %d ledgers, %d records and %q", len(result.Ledgers), result.Records, codes)
				}
				if len(result.Inputs) < len(c.files)+1 {
					t.Errorf("not every file is listed: %v", result.Inputs)
				}
			})
		}
	}
}

func TestASealTakesAHandoverOfOneLedger(t *testing.T) {
	lines := casetest.Lines(t, "samples/plain.jsonl")
	options := verify.Options{Seal: casetest.TrustedSeal(t, verify.Options{}, casetest.WriteLines(t, lines))}
	files := members{"a": slices.Concat(lines[:7]...), "b": slices.Concat(lines[6:]...), "note": []byte("Regards")}
	if result := casetest.Want(t, options, casetest.Write(t, "sent", zipped(files))); result.Ledgers[0].Seal.Unchanged != 12 {
		t.Errorf("got %+v", result.Ledgers[0].Seal)
	}
	files["c"] = casetest.Read(t, "samples/meshflow.db")
	if _, err := verify.Files(options, casetest.Write(t, "sent", zipped(files))); err == nil {
		t.Error("one seal was taken for two ledgers")
	}
}

func TestArchivesPastALimitAreRefused(t *testing.T) {
	deep := casetest.Read(t, "samples/plain.jsonl")
	for range formats.MaxArchiveDepth + 1 {
		deep = zipped(members{"a": deep})
	}
	for title, content := range map[string][]byte{"deep": deep, "bomb": zipped(members{"a": make([]byte, 20<<20)})} {
		if _, err := verify.Files(verify.Options{}, casetest.Write(t, "sent", content)); !errors.Is(err, formats.ErrLimit) {
			t.Errorf("%s: got %v", title, err)
		}
	}
}
