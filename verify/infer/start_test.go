package infer_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ledgerproof/internal/casetest"
	"ledgerproof/verify"
	"ledgerproof/verify/recipe"
)

// madeUp is a writer that hashes each record as sorted JSON.
type madeUp struct {
	genesis any
	// absent leaves the first link out, and ownGenesis makes it the tenant's name.
	absent, ownGenesis bool
	// numbers is the first sequence number, if there are any.
	numbers          *int
	spell            func(preimage string) string
	linkOnly, noLink bool
	tenant           func(i int) int
	header           string
	contain          func(t *testing.T, lines []string) string
	// unconfirmed is set if the inferred recipe does not list every genesis.
	unconfirmed bool
}

func (w madeUp) lines() (lines []string) {
	heads := map[any]any{}
	if w.spell == nil {
		w.spell = sha
	}
	for i := range 9 {
		r := map[string]any{"text": fmt.Sprint("step ", i)}
		if w.numbers != nil {
			r["seq"] = *w.numbers + i
		}
		if w.tenant != nil {
			r["tenant"] = fmt.Sprint("t", w.tenant(i))
		}
		link, started := heads[r["tenant"]]
		if !started && w.ownGenesis {
			link = r["tenant"]
		} else if !started {
			link = w.genesis
		}
		before := ""
		if w.noLink {
			before = link.(string)
		} else if started || !w.absent {
			r["prev"] = link
		}
		hash := w.spell(before + string(must(json.Marshal(r))))
		if !w.linkOnly {
			r["hash"] = hash
		}
		heads[r["tenant"]] = hash
		lines = append(lines, string(must(json.Marshal(r))))
	}
	return lines
}

func (w madeUp) save(t *testing.T, lines []string) string {
	if w.contain != nil {
		return w.contain(t, lines)
	}
	if w.header != "" {
		lines = append([]string{w.header}, lines...)
	}
	return save(t, lines...)
}

func newestFirst(t *testing.T, lines []string) string { return save(t, reversed(lines)...) }

func rowsOf(lines []string, format string) (rows []string) {
	for _, line := range lines {
		var r map[string]any
		_ = json.Unmarshal([]byte(line), &r)
		rows = append(rows, fmt.Sprintf(format, r["seq"], r["text"], r["prev"], r["hash"]))
	}
	return rows
}

func asCSV(t *testing.T, lines []string) string {
	return save(t, append([]string{"seq,text,prev,hash"}, rowsOf(lines, "%v,%v,%v,%v")...)...)
}

func asSQLite(t *testing.T, lines []string) string {
	// The sample is only a database to start from.
	return casetest.AfterSQL(t, "recipes/ledgers/air-trust.db", "DROP TABLE events; CREATE TABLE log(seq, text, prev, hash);"+
		"INSERT INTO log VALUES "+strings.Join(rowsOf(lines, "(%v,'%v','%v','%v')"), ","))
}

func asBase64(preimage string) string {
	sum := sha256.Sum256([]byte(preimage))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func TestALedgerCutAtItsStartIsNeverVerified(t *testing.T) {
	zeros := strings.Repeat("0", 64)
	short := func(preimage string) string { return sha(preimage)[:16] }
	inTurn := func(i int) int { return i % 3 }
	for name, w := range map[string]madeUp{
		"no numbers":             {genesis: ""},
		"numbers from 0":         {genesis: zeros, numbers: new(0)},
		"numbers from 1000":      {genesis: zeros, numbers: new(1000)},
		"absent":                 {absent: true},
		"null":                   {},
		"the number 0":           {genesis: 0},
		"a word":                 {genesis: "ROOT"},
		"a padded word":          {genesis: "GENESIS" + zeros[7:], unconfirmed: true},
		"prefixed":               {genesis: "sha256:start", spell: func(s string) string { return "sha256:" + sha(s) }},
		"short":                  {genesis: zeros[:16], spell: short},
		"a word of that length":  {genesis: "START-OF-THE-LOG", spell: short, unconfirmed: true},
		"zero bytes in base64":   {genesis: strings.Repeat("A", 43) + "=", spell: asBase64, unconfirmed: true},
		"a header":               {genesis: "", header: `{"format":"audit"}`},
		"only links":             {genesis: "ROOT", linkOnly: true},
		"no links":               {genesis: zeros, noLink: true},
		"chains in turn":         {genesis: "", tenant: inTurn},
		"chain after chain":      {genesis: "", numbers: new(1), tenant: func(i int) int { return i / 3 }},
		"a genesis for each":     {ownGenesis: true, numbers: new(1), tenant: inTurn, contain: newestFirst, unconfirmed: true},
		"newest first":           {genesis: "ROOT", numbers: new(0), contain: newestFirst},
		"newest first, no links": {genesis: zeros, numbers: new(0), noLink: true, contain: newestFirst},
		"CSV":                    {genesis: "", numbers: new(0), contain: asCSV},
		"SQLite":                 {genesis: "ROOT", numbers: new(0), contain: asSQLite},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := w.lines()
			whole := w.save(t, lines)
			text := casetest.Want(t, verify.Options{}, whole).Ledgers[0].Recipe
			saved := byRecipe(text)
			confirmed := byRecipe(strings.Replace(text, `"inferred": true,`, "", 1))
			expect(t, "verified", saved, whole)
			if !w.unconfirmed {
				expect(t, "verified", confirmed, whole)
			}
			for _, count := range []int{1, 3} {
				cut := w.save(t, lines[count:])
				for _, options := range []verify.Options{{}, saved, confirmed} {
					got := outcome(t, options, cut)
					// Without a stored link, a confirmed recipe cannot tell a cut from an edit.
					if !strings.HasPrefix(got, "inconclusive slice@") && (!w.noLink || got != "failed hash-mismatch@1") {
						t.Errorf("without %d records: %s", count, got)
					}
				}
			}
		})
	}
}

func byRecipe(text string) verify.Options {
	return verify.Options{Writer: must(recipe.Parse([]byte(text)))}
}

func TestOnlyTheUserAllowsAGenesisLikeAHash(t *testing.T) {
	seed := sha("a seed")
	lines := madeUp{genesis: seed}.lines()
	whole := save(t, lines...)
	text := casetest.Want(t, verify.Options{}, whole, "slice@1").Ledgers[0].Recipe
	with := func(key string) verify.Options { return byRecipe(strings.Replace(text, "{", "{"+key+",", 1)) }
	expect(t, "verified", with(`"anyGenesis": true`), whole)
	expect(t, "verified", with(`"genesis": ["`+seed+`"]`), whole)
	expect(t, "inconclusive slice@1", with(`"genesis": ["`+seed+`"]`), save(t, lines[1:]...))
}
