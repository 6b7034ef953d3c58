package app

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/internal/sign"
	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/erasure"
	"ledgerproof/verify/statement"
)

// BundleName is the ZIP file that Report adds for a reviewer. bundleList is its signed list of files.
const (
	BundleName = "bundle.zip"
	bundleList = "bundle.json"
)

// bundled is the predicate of statement.BundleType, whose subjects are the bundle's other files.
type bundled struct {
	// LeftOut says which of the report's evidence the reviewer must get by another route.
	LeftOut []string `json:"leftOut"`
}

// bundle collects what a reviewer needs beside the ledgers.
type bundle struct {
	bundled
	archive *zip.Writer
	time    time.Time
	files   []formats.Checksum
	// places says where the bundle has a file of this machine, or expects it.
	places map[string]string
	err    error
}

const bundleReadme = `Report %s

To check this bundle, get the signer's certificate by another route than the bundle itself, and run:

    ledgerproof check bundle.zip --trust CERTIFICATE

To redo the work, unpack the bundle, add what is left out under the paths below, and run there:

    ledgerproof check report.pdf --engagement engagement.yaml --trust CERTIFICATE

If others signed the seals or attestations, add --trust or --trust-attester for each of them.

Left out:
%s

The report was made by:

    %s
`

// writeBundle never reads a key: a file gets in only if the result names it by its digest.
func writeBundle(w io.Writer, r *report.Report, files report.Files, scope report.Scope, signer sign.Identity) error {
	b := &bundle{archive: zip.NewWriter(w), time: r.Time, places: map[string]string{}}
	for i, content := range [][]byte{files.PDF, files.XLSX, files.JSON} {
		b.add(ReportNames[i], bytes.NewReader(content))
	}
	b.add("signer.pem", bytes.NewReader(signer.CertificatesPEM()))
	b.addEvidence(r.Result, &scope)
	engagement, err := yaml.Marshal(scope)
	b.add("engagement.yaml", bytes.NewReader(engagement))
	b.add("README.txt", strings.NewReader(fmt.Sprintf(bundleReadme,
		r.ID, "- "+strings.Join(b.LeftOut, "\n- "), report.ShellLine(r.Command))))
	var sums bytes.Buffer
	for _, file := range b.files {
		fmt.Fprintf(&sums, "%s  %s\n", file.SHA256, file.Name)
	}
	b.add("SHA256SUMS", &sums)
	return errors.Join(err, b.sign(signer), b.err, b.archive.Close())
}

func (b *bundle) add(name string, content io.Reader) (digest string) {
	hash := sha256.New()
	w, err := b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: b.time})
	if err == nil {
		_, err = io.Copy(io.MultiWriter(w, hash), content)
	}
	digest = fmt.Sprintf("%x", hash.Sum(nil))
	b.files, b.err = append(b.files, formats.Checksum{Name: name, SHA256: digest}), errors.Join(b.err, err)
	return digest
}

func (b *bundle) sign(signer sign.Identity) error {
	payload, err := statement.Encode(statement.BundleType, b.bundled, b.files...)
	if err != nil {
		return err
	}
	envelope, err := signer.SignStatement(payload)
	if err != nil {
		return err
	}
	text, err := json.Marshal(envelope)
	b.add(bundleList, bytes.NewReader(text))
	return err
}

// addEvidence also turns the scope's paths into those of the unpacked bundle.
func (b *bundle) addEvidence(result *verify.Result, scope *report.Scope) {
	for _, given := range scope.Handover {
		b.leaveOut(given, "evidence", "the hand-over")
	}
	for i, l := range scope.Ledgers {
		for _, key := range slices.Concat(l.Keys, []string{l.AnchorKey}) {
			b.leaveOut(key, "keys", "a secret key")
		}
		b.leaveOut(l.Events, "evidence", "run events")
		b.leaveOut(l.Anchors, "evidence", "anchors")
		for _, earlier := range sealsBeforeErasure(l, result.Ledgers[i]) {
			b.leaveOut(earlier, "seals", "a seal from before an erasure, which could confirm a guess at its text")
		}
	}
	for _, input := range result.Inputs {
		if slices.Contains([]string{"seal", "attestation", "recipe", "schema"}, input.Kind) {
			b.copyIn(input)
		}
	}
	for _, given := range scope.Paths() {
		*given = b.placeOf(*given)
	}
}

// place finds a free name in a folder. It returns "" for a file that has its place.
func (b *bundle) place(given, folder string) string {
	if given == "" || b.places[given] != "" {
		return ""
	}
	name := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\\' {
			return '-'
		}
		return r
	}, filepath.Base(relative("/", given)))
	place := path.Join(folder, name)
	for i := 2; slices.Contains(slices.Collect(maps.Values(b.places)), place); i++ {
		place = path.Join(folder, strconv.Itoa(i), name)
	}
	b.places[given] = place
	return place
}

func (b *bundle) leaveOut(given, folder, what string) {
	if place := b.place(given, folder); place != "" {
		b.LeftOut = append(b.LeftOut, place+": "+what)
	}
}

func (b *bundle) copyIn(input verify.Input) {
	place := b.place(input.Name, input.Kind+"s")
	if place == "" {
		return
	}
	file, err := scratch.Open(input.Name)
	if err == nil && b.add(place, file) != input.SHA256 {
		err = fmt.Errorf("%s is not as it was checked, so it cannot go into the bundle; give it as a file", input.Name)
	}
	b.err = errors.Join(b.err, err)
	_ = file.Close() // it was only read
}

func (b *bundle) placeOf(given string) string {
	if place := b.places[given]; place != "" {
		return place
	}
	for outer, place := range b.places {
		if way, is := below(outer, given); is {
			return path.Join(place, filepath.ToSlash(way))
		}
	}
	return path.Join("evidence", filepath.Base(given)) // it was missing
}

// sealsBeforeErasure errs on the side of leaving a seal out.
func sealsBeforeErasure(l report.Ledger, found *verify.Summary) (seals []string) {
	erasedSince := func(sealed time.Time) bool {
		return slices.ContainsFunc(found.Attestations, func(use erasure.Use) bool {
			erased, err := time.Parse(time.RFC3339, use.Time)
			return err != nil || erased.After(sealed)
		})
	}
	if use := found.Seal; use != nil {
		sealed, _ := time.Parse(time.RFC3339, use.Time) // without a time, it counts as old
		differs := use.Unchanged+use.Pruned < use.Sealed
		if erasedSince(sealed) || differs && found.Redacted+len(found.Attestations) > 0 {
			seals = append(seals, l.Seal)
		}
	}
	var sealed time.Time
	if line := found.Continues; line != nil {
		sealed = line[len(line)-1].Sealed.Add(-time.Second)
	}
	if erasedSince(sealed) {
		seals = append(seals, l.Continues)
	}
	return seals
}
