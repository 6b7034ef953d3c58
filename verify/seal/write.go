// Package seal writes, reads and compares seals, which fix every field of every record.
package seal

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify/field"
	"ledgerproof/verify/finding"
	"ledgerproof/verify/ledger"
	"ledgerproof/verify/statement"
)

// ErrFailedLedger is why a seal is refused.
var ErrFailedLedger = errors.New("a ledger that has failed is not sealed")

// Draft collects a ledger's digests while it is checked.
type Draft struct {
	ledger *ledger.Records
	salt   []byte
	spool  *scratch.File // the digests, in file order
	traces compact.Column[trace]
}

// NewDraft starts a seal.
func NewDraft(records *ledger.Records) (*Draft, error) {
	spool, err := scratch.NewFile()
	if err != nil {
		return nil, err
	}
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // never fails
	return &Draft{ledger: records, salt: salt, spool: spool}, nil
}

// Checked is what the check of the ledger found.
type Checked struct {
	Verdict finding.Verdict
	Tallies []finding.Tally
	Head    string
	Files   []formats.Checksum
	// Seam and Comparison are set if the ledger was checked against earlier seals.
	Seam       *Seam
	Comparison *Comparison
}

// Visitor makes one worker's visitor for the first pass.
func (s *Draft) Visitor() ledger.Visitor {
	digester := NewDigester(s.salt, s.ledger.Description, nil)
	var batch []byte
	first := 0
	return ledger.Visitor{Row: func(row *ledger.Row, _ *ledger.Entry) {
		if len(batch) == 0 {
			first = row.Index
		}
		// A line that is no record still has an index.
		batch = append(batch, make([]byte, (row.Index-first)*encodedSize-len(batch))...)
		*s.traces.At(row.Index) = traceOf(row)
		digest := digester.Digest(row)
		batch = base64.StdEncoding.AppendEncode(batch, digest[:])
	}, Commit: func() error {
		_, err := s.spool.WriteAt(batch, int64(first)*encodedSize)
		batch = batch[:0]
		return err
	}}
}

// encodedSize is the room that one record takes in a seal.
const encodedSize = 4 * 30

var _ = [1]struct{}{}[encodedSize/4*3-DigestSize] // the two sizes must agree

// Write signs the seal and writes it. It returns the seal's fingerprint.
func (s *Draft) Write(w io.Writer, c Checked, signer ledger.Signer, program string, now time.Time) (string, error) {
	if c.Verdict == finding.Failed {
		return "", ErrFailedLedger
	}
	sealed := s.statement(c, program, now)
	ends, tableDigest := s.openEnds(s.inherit(c, sealed)), sha256.New()
	if err := s.writeTable(tableDigest); err != nil {
		return "", err
	}
	tableDigest.Write(ends)
	sealed.Ends = len(ends) / encodedEndSize
	sealed.Table = hex.EncodeToString(tableDigest.Sum(nil))
	payload, err := statement.Encode(statement.SealType, sealed, c.Files...)
	if err != nil {
		return "", err
	}
	envelope, err := signer.SignStatement(payload)
	if err != nil {
		return "", err
	}
	head, err := json.Marshal(envelope)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(w, 256<<10)
	_, _ = out.Write(append(head[:len(head)-1], `,"table":"`...)) // Flush reports a failed write.
	err = s.writeTable(out)
	_, _ = out.Write(ends)
	_, _ = out.WriteString("\"}\n")
	return statement.Fingerprint(payload), errors.Join(err, out.Flush())
}

func (s *Draft) statement(c Checked, program string, now time.Time) *statement.Sealed {
	l, d := s.ledger, s.ledger.Description
	isNoDoubt := func(t finding.Tally) bool { return t.Severity != finding.Doubt }
	sealed := &statement.Sealed{
		Time:         now.UTC().Truncate(time.Second),
		Program:      program,
		Writer:       d.Name,
		Recipe:       d.Recipe,
		Inferred:     d.Inferred,
		Container:    l.Table().Container,
		Verdict:      c.Verdict,
		Doubts:       slices.DeleteFunc(slices.Clone(c.Tallies), isNoDoubt),
		Records:      l.Len(),
		Head:         c.Head,
		Salt:         s.salt,
		OthersCapped: len(l.Unlisted) == ledger.MaxUnlisted,
	}
	for _, f := range d.Fields {
		if l.Present(f.Name) > 0 && f.Group != field.GroupStorage {
			sealed.Fields = append(sealed.Fields, f.Name)
		}
	}
	digester := NewDigester(s.salt, d, nil)
	for _, name := range l.Unlisted {
		sealed.Others = append(sealed.Others, digester.nameTag([]byte(name)))
	}
	s.describePeriod(sealed)
	return sealed
}

// inherit takes over from the earlier seals the line of periods, and the ends that are still open.
func (s *Draft) inherit(c Checked, sealed *statement.Sealed) []endTag {
	sealed.StartsLater = s.ledger.Past.Known
	sealed.Number = max(sealed.Number, s.ledger.Past.Number)
	if c.Seam != nil && c.Seam.usable {
		sealed.Earlier = c.Seam.Line()
		return c.Seam.stillOpen()
	}
	if c.Comparison == nil || !sealed.StartsLater {
		return nil
	}
	sealed.Earlier = c.Comparison.seal.Earlier
	if c.Comparison.seam == nil {
		return nil
	}
	return c.Comparison.seam.stillOpen()
}

func (g *Digester) nameTag(name []byte) string {
	tag := g.Tag('n', name)
	return hex.EncodeToString(tag[:IDTagSize])
}

// writeTable writes the digests in chain order.
func (s *Draft) writeTable(w io.Writer) error {
	if l := s.ledger; l.Len() == 0 || l.InFileOrder() && l.Index(l.Len()) == l.Len()-1 {
		_, err := io.CopyN(w, io.NewSectionReader(s.spool, 0, math.MaxInt64), int64(l.Len())*encodedSize)
		return err
	}
	rows := &tableReader{source: s.spool}
	for position := 1; position <= s.ledger.Len(); position++ {
		row, err := rows.encoded(s.ledger.Index(position))
		if err == nil {
			_, err = w.Write(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close removes the temporary file.
func (s *Draft) Close() error { return s.spool.Close() }
