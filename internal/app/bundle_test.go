package app

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ledgerproof/internal/casetest"
	"ledgerproof/report"
	"ledgerproof/verify"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func bundleOf(t *testing.T, request VerifyRequest, signer Signer) (path string, files fstest.MapFS) {
	reported := must(Report(t.Context(), ReportRequest{VerifyRequest: request, Output: Output{Path: t.TempDir()},
		Signer: signer, Bundle: true, Program: func() report.Program { return report.Program{} }}))
	archive := must(zip.OpenReader(reported.Paths[3]))
	defer func() { _ = archive.Close() }()
	files = fstest.MapFS{}
	for _, member := range archive.File {
		files[member.Name] = &fstest.MapFile{Data: must(fs.ReadFile(archive, member.Name))}
	}
	return reported.Paths[3], files
}

func TestAReviewerRedoesABundleAndNoticesAnyChange(t *testing.T) {
	signer, folder := newSigner(t), t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../testdata/handover")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	own := Checking{Trust: Trust{Named: signer.Identity}}
	must(Seal(t.Context(), SealRequest{
		VerifyRequest: VerifyRequest{Engagement: "q1.yaml"}, Output: Output{Path: "q1-seals"}, Signer: signer}))
	_, files := bundleOf(t, VerifyRequest{Engagement: "q2.yaml", Checking: own}, signer)

	key := must(os.ReadFile("payments.key"))
	for name, file := range files {
		if bytes.Contains(file.Data, bytes.TrimSpace(key)) || bytes.Contains(file.Data, []byte("PRIVATE KEY")) {
			t.Errorf("%s holds a secret", name)
		}
	}
	for name, change := range map[string]func(fstest.MapFS){
		"nothing":         func(fstest.MapFS) {},
		"a file added":    func(f fstest.MapFS) { f["seals/more.json"] = f["report.json"] },
		"a file removed":  func(f fstest.MapFS) { delete(f, "seals/billing.seal.json") },
		"a file changed":  func(f fstest.MapFS) { f["README.txt"] = f["SHA256SUMS"] },
		"the list gone":   func(f fstest.MapFS) { delete(f, bundleList) },
		"another list in": func(f fstest.MapFS) { f[bundleList] = f["report.json"] },
	} {
		changed, packed := maps.Clone(files), new(bytes.Buffer)
		change(changed)
		w := zip.NewWriter(packed)
		if err := errors.Join(w.AddFS(changed), w.Close()); err != nil {
			t.Fatal(err)
		}
		request := CheckRequest{File: casetest.Write(t, "b.zip", packed.Bytes()), VerifyRequest: VerifyRequest{Checking: own}}
		if signed := must(Check(t.Context(), request)); (signed.Verdict == verify.Failed) == (name == "nothing") {
			t.Errorf("with %s: %s, as %s", name, signed.Verdict, signed.Reason)
		}
	}

	files["keys/payments.key"] = &fstest.MapFile{Data: key}
	files["evidence/q2.zip"] = &fstest.MapFile{Data: must(os.ReadFile("q2.zip"))}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	redo := VerifyRequest{Engagement: "engagement.yaml", Checking: Checking{Trust: Trust{Signers: []string{"signer.pem"}}}}
	if signed := must(Check(t.Context(), CheckRequest{File: "report.pdf", VerifyRequest: redo})); signed.Verdict != verify.Verified {
		t.Errorf("redone: %s: %v", signed.Reason, signed.Redone)
	}
}

func TestABundleLeavesOutASealFromBeforeAnErasure(t *testing.T) {
	frozen := func(name string) string { return filepath.Join("../../testdata/v2", name) }
	signer := newSigner(t)
	path, files := bundleOf(t, VerifyRequest{Ledgers: []string{frozen("second.db")}, Checking: Checking{
		Seal:         frozen("before.seal"),
		Attestations: []string{frozen("first.attestation.json"), frozen("second.attestation.json")},
		Trust:        Trust{Signers: []string{frozen("signer.pem")}, Attesters: []string{frozen("signer.pem")}},
	}}, signer)
	if files["seals/before.seal"] != nil || files["attestations/second.attestation.json"] == nil {
		t.Errorf("the bundle has %v", slices.Sorted(maps.Keys(files)))
	}
	lines := strings.Join(must(Check(t.Context(), CheckRequest{File: path})).Signed.Lines, "\n")
	if !strings.Contains(lines, "Left out: seals/before.seal: a seal from before an erasure") {
		t.Error(lines)
	}
}
