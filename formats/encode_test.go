package formats

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"github.com/ncruces/go-sqlite3"
)

// awkwardText maps random bytes to text that is rich in what needs escaping.
func awkwardText(picks []byte) Value {
	pieces := []string{"\n", "\r", "\x00", `\`, "n", "r", "z", `\n`, `\r`, `\z`, `"`, "'", ",", ";", "é", " "}
	var text strings.Builder
	for _, pick := range picks {
		text.WriteString(pieces[int(pick)%len(pieces)])
	}
	return Text(text.String())
}

func TestEncodedTextReadsBack(t *testing.T) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	readsBack := func(picks []byte) bool {
		v := awkwardText(picks)
		cells, _, err := splitRow(&Batch{data: AppendCSVCell(nil, &v, ';')}, 0, ';', false)
		parser := sqlParser{Batch: &Batch{data: append(AppendSQLLiteral(nil, &v), ')')}}
		_, parsed := parser.literal(0)
		literal, bound := throughSQLite(t, conn, &v)
		return err == nil && len(cells) == 1 && v.Is(string(cells[0].Text)) && parser.err == nil && v.Is(string(parsed)) &&
			literal.Is(string(v.Text)) && bound.Is(string(v.Text))
	}
	if err := quick.Check(readsBack, &quick.Config{MaxCount: 300, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestSQLiteStoresLiteralAndBoundValueAlike(t *testing.T) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	number := func(text string) Value { return Value{Kind: Number, Text: []byte(text)} }
	for _, test := range []struct{ given, want Value }{
		{Value{}, Value{Kind: Null}},
		{Value{Kind: String}, Text("")},
		{Value{Kind: Blob}, Value{Kind: Blob}},
		{Value{Kind: Blob, Text: []byte{0, 255}}, Value{Kind: Blob, Text: []byte{0, 255}}},
		{Boolean(true), number("1")},
		{number("9007199254740993"), number("9007199254740993")},
		{number("2.0"), number("2.0")},
		{number("-Infinity"), number("-Infinity")},
		{number("NaN"), Text("NaN")},
		{Value{Kind: Array, Items: []Value{Text("it's")}}, Text(`["it's"]`)},
	} {
		literal, bound := throughSQLite(t, conn, &test.given)
		for _, got := range []Value{literal, bound} {
			if got.Kind != test.want.Kind || string(got.Text) != string(test.want.Text) {
				t.Errorf("%s is stored as kind %d, %q", AppendJSON(nil, &test.given), got.Kind, got.Text)
			}
		}
	}
}

func throughSQLite(t *testing.T, conn *sqlite3.Conn, v *Value) (literal, bound Value) {
	t.Helper()
	stmt, _, err := conn.Prepare("SELECT " + string(AppendSQLLiteral(nil, v)) + ", ?")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stmt.Close() }()
	if err := Bind(stmt, 1, v); err != nil || !stmt.Step() {
		t.Fatal(err, stmt.Err())
	}
	var b Batch
	readCell(&b, stmt.ColumnValue(0))
	readCell(&b, stmt.ColumnValue(1))
	return b.cells[0], b.cells[1]
}
