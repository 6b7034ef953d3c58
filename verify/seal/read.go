package seal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"ledgerproof/formats"
	"ledgerproof/internal/ask"
	"ledgerproof/internal/compact"
	"ledgerproof/internal/sign"
	"ledgerproof/verify/statement"
)

// Seal is an open seal file.
type Seal struct {
	// Sealed is empty unless Signature.Intact is set.
	statement.Sealed
	// Subject names the sealed files by their digests.
	Subject     []statement.Subject
	Signature   *statement.Signature
	Fingerprint string
	Checksum    formats.Checksum
	// Trusted and Reason are set by DecideTrust.
	Trusted bool
	Reason  string

	source   *formats.Source
	table    *io.SectionReader
	expected string
	version1 bool
	index    func() (*sealIndex, error)
}

// maxEnvelope is far above the size of a seal without its table.
const maxEnvelope = 1 << 20

var (
	tableStart = regexp.MustCompile(`,\s*"table"\s*:\s*"`)
	tableEnd   = regexp.MustCompile(`^"\s*}\s*$`)
)

// IsFile reports whether a file has the form of a seal, sound or not.
func IsFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	source, err := formats.OpenSource(path, formats.Options{})
	if err != nil {
		return false
	}
	defer func() { _ = source.Close() }()
	head, _ := io.ReadAll(io.LimitReader(source, maxEnvelope)) // what cannot be read is no seal
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && bytes.Contains(head, []byte(`"payload`)) &&
		tableStart.Match(head)
}

// Read opens a seal and checks its signature and table. An altered seal is
// no error: its Signature says what is wrong.
func Read(path string) (*Seal, error) {
	source, err := formats.OpenSource(path, formats.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := &Seal{source: source}
	s.index = sync.OnceValues(s.buildIndex)
	// The file and its table each take a pass of SHA-256.
	var digest sync.WaitGroup
	var inputErr error
	digest.Go(func() { s.Checksum, inputErr = source.Checksum() })
	err = s.read()
	digest.Wait()
	if err = cmp.Or(err, inputErr, source.Unchanged()); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), source.Close())
	}
	return s, nil
}

func (s *Seal) read() error {
	head, err := io.ReadAll(io.NewSectionReader(s.source, 0, maxEnvelope))
	if err != nil {
		return err
	}
	start := tableStart.FindIndex(head)
	if start == nil {
		return errors.New("this is not a seal; `ledgerproof seal` makes one")
	}
	var envelope sign.Envelope
	if err = envelope.UnmarshalJSON(append(head[:start[0]:start[0]], '}')); err == nil {
		s.Signature, err = envelope.Check()
	}
	if err != nil {
		s.Signature = &statement.Signature{Problem: "the envelope is damaged"}
	}
	s.Fingerprint = statement.Fingerprint(envelope.Payload)
	if !s.Signature.Intact {
		return nil
	}
	signed, err := statement.Decode[statement.Sealed](statement.SealType, envelope.Payload)
	if err != nil {
		return fmt.Errorf("this is not a seal that this release knows: %w", err)
	}
	s.version1 = signed.PredicateType == statement.SealTypeV1
	whole, err := s.checkTable(int64(start[1]), &signed.Predicate)
	if !whole {
		s.Signature.Intact, s.Signature.Problem = false, "the table of records is not the one that was signed"
		return err
	}
	s.Sealed, s.Subject, s.Signature.ClaimedTime = signed.Predicate, signed.Subject, signed.Predicate.Time
	return nil
}

func (s *Seal) checkTable(offset int64, sealed *statement.Sealed) (whole bool, err error) {
	if sealed.Records < 0 || sealed.Records > compact.MaxRecords ||
		sealed.Ends < 0 || sealed.Ends > compact.MaxRecords {
		return false, nil
	}
	s.table = io.NewSectionReader(s.source, offset, int64(sealed.Records)*encodedSize+int64(sealed.Ends)*encodedEndSize)
	rest, err := io.ReadAll(io.NewSectionReader(s.source, offset+s.table.Size(), maxEnvelope))
	if err != nil || !tableEnd.Match(rest) || len(rest) == maxEnvelope {
		return false, err
	}
	digest := sha256.New()
	_, err = io.CopyBuffer(digest, io.NewSectionReader(s.table, 0, s.table.Size()), make([]byte, 256<<10))
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == sealed.Table, err
}

// DecideTrust decides whether the seal is trusted: by its signer, or because it has
// the expected fingerprint. That may be empty, or its first 32 digits or more.
func (s *Seal) DecideTrust(trust statement.Trust, expected string, now time.Time) error {
	s.expected = strings.ToLower(strings.NewReplacer(" ", "", ":", "", "-", "").Replace(expected))
	if expected != "" && (len(s.expected) < 32 || strings.Trim(s.expected, "0123456789abcdef") != "") {
		return ask.For(ask.ExpectedSeal, errors.New("the expected seal is the fingerprint that `seal` printed, "+
			"or at least its first 32 digits"))
	}
	switch {
	case !s.Signature.Intact:
		s.Trusted, s.Reason = false, s.Signature.Problem
	case s.Unexpected():
		s.Trusted, s.Reason = false, "it is not the seal that was expected"
	case expected != "":
		s.Trusted, s.Reason = true, "it has the expected fingerprint"
	default:
		decision := trust.Signer(s.Signature, now)
		s.Trusted, s.Reason = decision.Trusted, decision.Reason
	}
	return nil
}

// Unexpected reports whether DecideTrust was given another seal's fingerprint.
func (s *Seal) Unexpected() bool { return !strings.HasPrefix(s.Fingerprint, s.expected) }

// Signer returns the name in the signer's certificate.
func (s *Seal) Signer() string {
	if s.Signature.Signer() == nil {
		return ""
	}
	return sign.Name(s.Signature.Signer())
}

// Each visits the sealed records in their order. Positions count from 1.
func (s *Seal) Each(visit func(position int, d *Digest)) error {
	rows := &tableReader{source: s.table}
	for i := range s.Records {
		d, err := rows.digest(i)
		if err != nil {
			return err
		}
		visit(i+1, &d)
	}
	return nil
}

// Reader returns a function that reads the sealed record at a position, for one goroutine.
func (s *Seal) Reader() func(position int) (Digest, error) {
	rows := &tableReader{source: s.table}
	return func(position int) (Digest, error) { return rows.digest(position - 1) }
}

// Close releases the file.
func (s *Seal) Close() error { return s.source.Close() }

// sealIndex finds sealed records by id. Only a file whose order differs from the seal's needs it.
type sealIndex struct {
	byID *compact.Lookup
	// next leads to the next record with the same id, as a forked chain has.
	next map[int]int
}

func (s *Seal) buildIndex() (*sealIndex, error) {
	tags := make([]compact.Tag, s.Records+1)
	err := s.Each(func(position int, d *Digest) { tags[position] = compact.TagOf(d[:IDTagSize]) })
	index := &sealIndex{compact.NewLookup(s.Records, func(position int) compact.Tag { return tags[position] }),
		map[int]int{}}
	index.byID.First(1) // builds it now, before several goroutines ask
	last := map[int]int{}
	for position := 1; position <= s.Records; position++ {
		if first := index.byID.First(tags[position]); first != position {
			index.next[max(first, last[first])], last[first] = position, position
		}
	}
	return index, err
}
