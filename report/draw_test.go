package report

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"ledgerproof/internal/sign/signtest"
	"ledgerproof/internal/words"
	"ledgerproof/verify"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/seal"
	"ledgerproof/verify/statement"
)

const awkwardText = "=1+1 _x0041_ Ελληνικά Кириллица Việt 中 😀 \u202e\x00 (\\) &"

// crowded is a report with the longest and oddest of everything.
func crowded(t testing.TB, letter bool) *Report {
	long := strings.Repeat("W", 200)
	r := reportOn(t, Settings{Letter: letter, Command: []string{long, long}, Engagement: Engagement{ReportID: long, Addressee: awkwardText + long,
		Purpose: strings.Repeat("A long purpose.\n", 70), Period: Days{"2001-01-01", "2001-01-09"}}}, verify.Options{}, editedSample)
	l := r.Result.Ledgers[0]
	l.Name, l.Head, l.Seal = long+".db", strings.Repeat("0123456789abcdef", 8), &seal.Use{Trusted: true, Signer: long}
	l.Population.Runs[0].ID, l.Population.Runs[0].Cost = long, 1e200
	for i := range 200 {
		l.Coverage = append(l.Coverage, verify.Coverage{Field: fmt.Sprint(long[:i%60], i), Protection: "none"})
	}
	for _, outcome := range slices.Repeat([]statement.Outcome{statement.Upheld, statement.Undecided, statement.Refuted}, 2) {
		r.Erasures = append(r.Erasures, Erasure{Trusted: len(r.Erasures) < 3, Attestation: statement.Attestation{Verdict: outcome}})
	}
	for _, about := range finding.Catalogue() {
		r.Result.Tallies = append(r.Result.Tallies, finding.Tally{Severity: about.Severity, Code: about.Code, Total: 300_000, Listed: 250_000})
		for i := range 50 {
			r.Result.Findings = append(r.Result.Findings, finding.Finding{Severity: about.Severity, Code: about.Code, Position: 123_456_789,
				Record: either(i == 0, long, awkwardText), Place: "line 123456789", Message: "A message.", Stored: l.Head})
		}
	}
	return r
}

var wordBox = regexp.MustCompile(`<word xMin="(\S+)" yMin="(\S+)" xMax="(\S+)" yMax="(\S+)">(.*?)<`)

func TestNothingIsClippedOrOverlaps(t *testing.T) {
	for paper, width := range map[string]float64{"A4": 210, "Letter": 215.9} {
		files := must(crowded(t, paper == "Letter").Sign(signtest.Identity(t, strings.Repeat("Signer ", 9))))(t)
		pages := pdfPages(t, files.PDF)
		wantAll(t, pages[0], "Failed", "Main findings", "2 refuted; 3 from an untrusted signer", "Main limit", "Certificate SHA-256", "For =1+1", fmt.Sprint("Page 1 of ", len(pages)))
		wantAll(t, pages[1], "Contents", "has the exact text")
		wantAll(t, strings.Join(pages, " "), "=1+1 _x0041_ Ελληνικά Кириллица Việt [U+4E2D] [U+1F600] [U+202E][U+0000]", "the first 250,000; the rest were counted")
		if len(pages) >= len(finding.Catalogue()) {
			t.Errorf("%s has %d pages", paper, len(pages))
		}
		for number, page := range strings.Split(pdftotext(t, files.PDF, "-bbox"), "<page ") {
			var boxes [][4]float64
			for _, word := range wordBox.FindAllStringSubmatch(page, -1) {
				var box [4]float64
				for i := range box {
					box[i] = must(strconv.ParseFloat(word[i+1], 64))(t) * millimetresPerPoint
				}
				const slack = 0.5
				overlaps := slices.ContainsFunc(boxes, func(o [4]float64) bool {
					return box[0] < o[2]-slack && o[0] < box[2]-slack && box[1] < o[3]-slack && o[1] < box[3]-slack
				})
				if boxes = append(boxes, box); overlaps || box[0] < margin-slack || box[2] > width-margin+slack {
					t.Fatalf("%s, page %d: %q at %.1f overlaps or leaves the margins", paper, number, word[5], box)
				}
			}
		}
	}
}

func TestBookmarksOpenTheirSections(t *testing.T) {
	files := signed(t, reportOn(t, Settings{}, verify.Options{}, editedSample))
	bookmarks, pages := signtest.QpdfBookmarks(t, files.PDF), pdfPages(t, files.PDF)
	if len(bookmarks) != 15 || bookmarks["1  Result"] != 1 {
		t.Fatalf("got %v", bookmarks)
	}
	for title, page := range bookmarks {
		if title = strings.Join(strings.Fields(title), " "); page > 2 {
			wantAll(t, pages[page-1], title)
			wantAll(t, pages[1], fmt.Sprint(title, " ", page))
		}
	}
}

func partsOf(t testing.TB, book []byte) map[string]string {
	parts := map[string]string{}
	for _, file := range must(zip.NewReader(bytes.NewReader(book), int64(len(book))))(t).File {
		parts[file.Name] = string(must(io.ReadAll(must(file.Open())(t)))(t))
	}
	return parts
}

func TestWorkbookIsAWorkpaper(t *testing.T) {
	r := reportOn(t, Settings{Records: true}, verify.Options{}, editedSample)
	r.Result.Findings[0].Record = awkwardText
	book := signed(t, r).XLSX
	f, parts := openWorkbook(t, book), partsOf(t, book)
	const want = "Summary Engagement Inputs Population Ledgers Activity Runs Coverage Procedures Findings Exceptions Erasures Controls Limits Signature Records"
	if got := strings.Join(f.GetSheetList(), " "); got != want {
		t.Errorf("the sheets are %s", got)
	}
	for i := range f.GetSheetList()[1:] {
		sheet := parts[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+2)]
		wantAll(t, sheet, `state="frozen"`, "<autoFilter ")
		wantNone(t, sheet, "<f>")
	}
	wantAll(t, parts["xl/charts/chart2.xml"], "barChart", "Activity")
	if got := must(f.GetCellValue("Exceptions", "D4"))(t); got != "=1+1 _x0041_ Ελληνικά Кириллица Việt 中 😀 [U+202E][U+0000] (\\) &" {
		t.Errorf("the id reads %q", got)
	}
	for _, cell := range [][2]string{{"Records", "D4"}, {"Runs", "I4"}} {
		if kind := must(f.GetCellType(cell[0], cell[1]))(t); kind != excelize.CellTypeUnset || must(f.GetCellValue(cell[0], cell[1]))(t) == "" {
			t.Errorf("%s is no number or date, but of type %d", cell, kind)
		}
	}
}

func TestRecordsGoOnToFurtherSheets(t *testing.T) {
	defer func(rows int) { rowsPerSheet = rows }(rowsPerSheet)
	rowsPerSheet = 8
	f := openWorkbook(t, signed(t, reportOn(t, Settings{Records: true}, verify.Options{}, editedSample)).XLSX)
	var positions, differing []string
	for _, sheet := range []string{"Records", "Records 2", "Records 3"} {
		for _, row := range must(f.GetRows(sheet))(t)[headerRow:] {
			if positions = append(positions, row[0]); row[5] == "failure" {
				differing = append(differing, row[0]+" "+row[6])
			}
		}
	}
	if len(positions) != 20 || positions[19] != "20" || !slices.Equal(differing, []string{"7 differs"}) {
		t.Errorf("got the positions %v, failing %v", positions, differing)
	}
}

func allFailing(t testing.TB, count int) *Report {
	r := reportOn(t, Settings{}, verify.Options{}, editedSample)
	first := r.Result.Findings[0]
	r.Result.Findings, r.Result.Tallies = nil, []finding.Tally{{Severity: first.Severity, Code: first.Code, Total: count, Listed: count}}
	for first.Position = 1; first.Position <= count; first.Position++ {
		r.Result.Findings = append(r.Result.Findings, first)
	}
	return r
}

func TestWorkbookHoldsWhatTheOthersShorten(t *testing.T) {
	const count = 2 * maxFindingsInJSON
	files := signed(t, allFailing(t, count))
	if rows := strings.Count(partsOf(t, files.XLSX)["xl/worksheets/sheet11.xml"], "<row "); rows != headerRow+count {
		t.Errorf("the sheet has %d rows", rows)
	}
	r := must(Decode(payloadOf(t, files.JSON)))(t)
	if tally := r.Result.Tallies[0]; tally.Total != count || tally.Listed != len(r.Result.Findings) || r.Unlisted.Findings != count-maxFindingsInJSON {
		t.Errorf("the JSON has %+v, %d findings and %+v", tally, len(r.Result.Findings), r.Unlisted)
	}
	wantAll(t, strings.Join(pdfPages(t, files.PDF), " "), "the first 40 of 20,000. The workbook's sheet Exceptions has all of them")
}

func BenchmarkSign(b *testing.B) {
	signer := signtest.Identity(b, "Test signer")
	for _, count := range []int{1, 200_000} {
		b.Run(words.Plural(count, "failure"), func(b *testing.B) {
			r := allFailing(b, count)
			for b.Loop() {
				must(r.Sign(signer))(b)
			}
		})
	}
}
