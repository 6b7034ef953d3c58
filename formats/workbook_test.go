package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// excelized returns a workbook with a sheet of notes and then the sheet t, which has a title above its table.
func excelized(t *testing.T, text string, change func(*excelize.File) error) string {
	book := excelize.NewFile()
	_, err := book.NewSheet("t")
	err = errors.Join(err, book.SetCellStr("Sheet1", "A1", "Notes, for the auditor"),
		book.SetCellStr("t", "A1", "Log, second quarter"),
		book.SetSheetRow("t", "A3", &[]any{"id", "text", "n"}),
		book.SetSheetRow("t", "A4", &[]any{1, text, 1.5}),
		book.SetSheetRow("t", "A6", &[]any{2}), change(book))
	content, writeErr := book.WriteToBuffer()
	if err := errors.Join(err, writeErr, book.Close()); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func unchanged(*excelize.File) error { return nil }

func withSheet(t *testing.T, sheet string) string {
	content := excelized(t, "x", unchanged)
	reader, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range reader.File {
		if part.Name != "xl/worksheets/sheet2.xml" {
			err = errors.Join(err, w.Copy(part))
		}
	}
	part, _ := w.Create("xl/worksheets/sheet2.xml")
	_, _ = part.Write([]byte(sheet))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const inlineRows = `<worksheet><sheetData><row><c t="inlineStr"><is><t>id</t></is></c><c t="str"><v>text</v></c></row>` +
	`<row r="3"><c r="A3"><v>1.0000000000000001E-5</v></c>` +
	`<c t="inlineStr"><is><r><t>a_x001b_</t></r><r><t>_x005F_x0041_</t></r><rPh><t>no</t></rPh></is></c></row>`

func TestWorkbookCells(t *testing.T) {
	got, err := readTable(saved(t, withSheet(t, inlineRows+"</sheetData></worksheet>")), "t", Options{})
	if want := []string{`{"id":1e-05,"text":"a\u001b_x0041_"}`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWorkbooksDoNotMislead(t *testing.T) {
	changed := func(change func(*excelize.File) error) string { return excelized(t, "x", change) }
	rows := func(more string) string { return withSheet(t, inlineRows+more+"</sheetData></worksheet>") }
	for i, c := range [][2]string{
		{changed(unchanged), ""},
		{changed(func(b *excelize.File) error { return b.SetColVisible("t", "F", false) }), ""},
		{changed(func(b *excelize.File) error { return b.SetRowVisible("t", 4, false) }), "the first at row 4"},
		{changed(func(b *excelize.File) error { return b.SetColVisible("t", "B", false) }), "columns are hidden"},
		{changed(func(b *excelize.File) error { return b.SetSheetVisible("t", false, true) }), "sheet is hidden"},
		{changed(func(b *excelize.File) error { return b.SetCellFormula("t", "C4", "1+1") }), "the first at C4"},
		{withSheet(t, inlineRows), "cut off"},
		{changed(unchanged)[:2000], "cut off"},
		{rows(`<row r="3"><c><v>2</v></c></row>`), "out of order"},
		{rows(`<row><c r="A3"><v>2</v></c></row>`), "out of order"},
		{rows(`<row r="99999999"/>`), "out of order"},
		{rows(`<row><c t="s"><v>999</v></c></row>`), "text is missing"},
		{rows(`<row><c r="XFD4"><v>2</v></c></row>`), "past a limit"},
		{rows(`<row><c><v>` + strings.Repeat("1", maxCellSize+9000) + `</v></c></row>`), "past a limit"},
		{rows(strings.Repeat("<row><c><v>1</v></c></row>", 40000)), "more rows"},
		{rows(strings.Repeat("<row/>", 2<<20)), "expands"},
	} {
		if got := outcome(t, c[0], "t"); !strings.Contains(got, c[1]) || c[1] == "" && got != "" {
			t.Errorf("case %d: got %q, want %q", i, got, c[1])
		}
	}
}

func TestTextInNoCellIsLeftOver(t *testing.T) {
	f, err := Open(saved(t, excelized(t, "overwritten", func(b *excelize.File) error {
		return errors.Join(b.SetCellStr("t", "B4", "x"), b.AddComment("t", excelize.Comment{Cell: "B4", Text: "remark"}))
	})), Options{})
	if err != nil {
		t.Fatal(err)
	}
	var text []byte
	err = f.Leftovers(nil, func(l Leftover) { text = append(text, l.Text...) })
	for _, want := range []string{"overwritten", "remark", "for the auditor"} {
		if err != nil || !bytes.Contains(text, []byte(want)) {
			t.Errorf("%q was not found: %v", want, err)
		}
	}
	_ = f.Close()
}

func FuzzWorkbooks(f *testing.F) {
	f.Add(" é \"q\"\t\\#\\N\n<&>", inlineRows+"</sheetData></worksheet>")
	f.Fuzz(func(t *testing.T, text, sheet string) {
		if _, err := readTable(saved(t, withSheet(t, sheet)), "t", Options{}); errors.Is(err, ErrInternal) {
			t.Fatal(err)
		}
		// The library replaces what XML cannot hold, and cuts long texts.
		isOdd := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isOdd) || strings.Contains(text, "_x") || len(text) > 9999 {
			return
		}
		got, err := readTable(saved(t, excelized(t, text, unchanged)), "t", Options{})
		quoted := string(AppendString(nil, []byte(text), EscapeLeast))
		want := []string{`{"id":1,"text":` + quoted + `,"n":1.5}`, `{"id":2,"text":"","n":null}`}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
