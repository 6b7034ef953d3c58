package report

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
	"ledgerproof/verify"
	"ledgerproof/verify/field"
	"ledgerproof/verify/ledger"
)

var testTime = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

const (
	soundSample    = "../testdata/samples/meshflow.db"
	editedSample   = "../testdata/samples/meshflow-edited.db"
	keyedSample    = "../testdata/samples/proofchain.json"
	redactedSample = "../testdata/meshflow/fake-redaction-one-row-json.json"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func reportOn(t testing.TB, settings Settings, options verify.Options, paths ...string) *Report {
	t.Helper()
	draft := Start(settings, &options)
	return draft.Finish(must(verify.Files(options, paths...))(t), testTime)
}

func signed(t testing.TB, r *Report) Files {
	t.Helper()
	return must(r.Sign(signtest.Identity(t, "Test signer")))(t)
}

func payloadOf(t testing.TB, data []byte) []byte {
	t.Helper()
	file := must(sign.CheckFile(data))(t)
	if !file.Signature.Intact {
		t.Fatal(file.Signature.Problem)
	}
	return file.Payload
}

func needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func pdftotext(t testing.TB, pdf []byte, mode string) string {
	t.Helper()
	needs(t, "pdftotext")
	return string(must(exec.Command("pdftotext", mode, signtest.TempFile(t, "report.pdf", pdf), "-").Output())(t))
}

// pdfPages returns each page's text on one line.
func pdfPages(t testing.TB, pdf []byte) (pages []string) {
	t.Helper()
	for page := range strings.SplitSeq(strings.TrimSuffix(pdftotext(t, pdf, "-raw"), "\f"), "\f") {
		pages = append(pages, strings.Join(strings.Fields(page), " "))
	}
	return pages
}

func openWorkbook(t testing.TB, book []byte) *excelize.File {
	t.Helper()
	f := must(excelize.OpenReader(bytes.NewReader(book)))(t)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func workbookText(t testing.TB, book []byte) string {
	t.Helper()
	f := openWorkbook(t, book)
	var cells []string
	for _, sheet := range f.GetSheetList() {
		for _, row := range must(f.GetRows(sheet))(t) {
			cells = append(cells, row...)
		}
	}
	return strings.Join(cells, " ")
}

// inBothFormats runs a test on the text of the workbook and on that of the PDF.
func inBothFormats(t *testing.T, files Files, test func(t *testing.T, text string)) {
	t.Run("xlsx", func(t *testing.T) { test(t, workbookText(t, files.XLSX)) })
	t.Run("pdf", func(t *testing.T) { test(t, strings.Join(pdfPages(t, files.PDF), " ")) })
}

func wantAll(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing", part)
		}
	}
}

func wantNone(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is there", part)
		}
	}
}

// eachValue visits every value of a ledger's records.
func eachValue(t testing.TB, path string, visit func(*field.Field, *formats.Value)) {
	t.Helper()
	l := must(verify.Open(context.Background(), verify.Options{}, formats.InputAt(path, nil)))(t)
	err := l.Each(nil, func(row *ledger.Row, _ *ledger.Entry) error {
		row.Walk(visit)
		return nil
	})
	if err := errors.Join(err, l.Close()); err != nil {
		t.Fatal(err)
	}
}
