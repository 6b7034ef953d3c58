package recipe

import (
	"slices"
	"strings"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/words"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/hashing"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/recipe/digests"
	"ledgerproof/verify/recipe/jsonpath"
)

// chainEnd is what a summary can say about one chain.
type chainEnd struct {
	count int64
	head  compact.Tag
}

// checkSummaries compares the chain with the counts, heads and roots that are stored beside it.
func (c *checker) checkSummaries() error {
	if len(c.Parts) > 1 || c.Past.Known {
		return nil // a summary may speak of its own file or of all records so far
	}
	summaries, code := c.Beside, finding.CounterMismatch
	if summaries == nil && c.Inferred {
		summaries, code = guessSummaries(&c.Table().File.Wrapper, c.chains == nil), finding.SummaryDiffers
	}
	p := finding.Procedure{
		Name:    "Compare with the summary stored beside the records",
		Formula: "Each stored count, head and Merkle root is that of the records.",
		Codes:   []finding.Code{code},
	}
	for _, s := range summaries {
		tested, err := c.checkSummary(s, code)
		if err != nil {
			return err
		}
		p.Tested += tested
	}
	if p.Tested == 0 {
		p.Skipped = "This export has no such summary."
	}
	if summaries != nil {
		c.Procedures = append(c.Procedures, p)
	}
	return nil
}

var (
	countNames = jsonpath.NamesLike(`^((entry|entries|record|records|event|events|chain)_)?(count|length)$|` +
		`^(total|num)_(entries|records|events)$`)
	headNames = jsonpath.NamesLike(`^(chain_)?(head|tip|last|latest|final)(_hash|_digest)?$`)
)

// guessSummaries goes by names alone, so what it finds can give no more than a doubt.
func guessSummaries(wrapper *formats.Value, oneChain bool) (summaries []Summary) {
	for _, member := range wrapper.Items {
		path := jsonpath.Join(jsonpath.Root, string(member.Name))
		if digests.Decode(member.Text) != nil && oneChain && headNames.At(path) {
			summaries = append(summaries, Summary{Head: path})
		} else if member.PlainInteger() && countNames.At(path) {
			summaries = append(summaries, Summary{Count: path})
		}
	}
	return summaries
}

func (c *checker) checkSummary(s Summary, code finding.Code) (tested int, err error) {
	ends := map[compact.Tag]chainEnd{}
	for position := 1; position <= c.Len(); position++ {
		var chain compact.Tag
		if s.Chain != "" {
			chain = c.chainOf(position)
		}
		ends[chain] = chainEnd{ends[chain].count + 1, c.At(position).Hash}
	}
	compare := func(stored *formats.Value, where string) error {
		get := func(path string) *formats.Value {
			if v := jsonpath.LookUp(stored, jsonpath.Split(path)); path != "" && !v.Missing() {
				tested++
				return v
			}
			return formats.None
		}
		end := ends[compact.TagOf(jsonpath.LookUp(stored, jsonpath.Split(s.Chain)).Text)]
		if count := get(s.Count); count != formats.None {
			if said, ok := count.Int(); !ok || said != end.count {
				c.Report(0, code, "%s%s says %d, and the chain has %s.",
					s.Count, where, said, words.Plural(end.count, "record"))
			}
		}
		if head := get(s.Head); head != formats.None && compact.TagOf(head.Text) != end.head {
			c.Report(0, code, "%s%s is not the last record's hash.", s.Head, where)
		}
		// The root of a slice may be that of the whole chain.
		if root := get(s.MerkleRoot); root != formats.None && c.Len() > 0 && c.Total(finding.Slice) == 0 {
			recomputed, err := c.merkleRoot()
			if err == nil && !root.Is(recomputed) {
				c.Report(0, code, "%s%s is not the Merkle root of the records' hashes.", s.MerkleRoot, where)
			}
			return err
		}
		return nil
	}
	file := c.Table().File
	if s.Table == "" {
		err = compare(&file.Wrapper, "")
		return tested, err
	}
	table, err := file.Table(s.Table)
	if table != nil {
		err = table.Each(func(index int, record *formats.Record) error {
			return compare(&record.Value, " in "+table.Place(index, record)+" of "+s.Table)
		})
	}
	return tested, err
}

func (c *checker) merkleRoot() (string, error) {
	level := make([]string, c.Len())
	err := c.Revisit(nil, func() ledger.Visitor {
		return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
			level[row.Position-1] = string(row.Hash())
		}}
	})
	return rootOf(level), err
}

// Summaries returns the head of each chain, and the Merkle root.
func (c *checker) Summaries(hashes []string) []string {
	values := []string{rootOf(slices.Clone(hashes))}
	seen := map[compact.Tag]bool{}
	for position := c.Len(); position >= 1; position-- {
		if chain := c.chainOf(position); !seen[chain] {
			values = append(values, hashes[position-1])
			seen[chain] = true
		}
	}
	return values
}

// rootOf hashes the texts of the hashes in pairs, with zeros beside an odd one, until one is left.
func rootOf(level []string) string {
	for len(level) > 1 {
		if len(level)%2 == 1 {
			level = append(level, strings.Repeat("0", len(hashing.Hex{})))
		}
		for i := range len(level) / 2 {
			sum := hashing.Sum([]byte(level[2*i] + level[2*i+1]))
			level[i] = string(sum[:])
		}
		level = level[:len(level)/2]
	}
	return level[0]
}
