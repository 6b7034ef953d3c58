package formats

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"testing"
	"testing/fstest"
)

func zipOf(content []byte) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	if err := errors.Join(w.AddFS(fstest.MapFS{"a/ledger": {Data: content}}), w.Close()); err != nil {
		panic(err)
	}
	return packed.Bytes()
}

func gzipAtLevel(content []byte, level int) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, level)
	if _, err := w.Write(content); errors.Join(err, w.Close()) != nil {
		panic(err)
	}
	return packed.Bytes()
}

// openEach returns the causes of the files that could not be read.
func openEach(t *testing.T, content []byte) (causes error) {
	h, err := NewHandover(t.Context(), "", InputAt("-", bytes.NewReader(content)))
	if err != nil {
		t.Fatal(err)
	}
	err = h.Each(func(item Item) error {
		causes = errors.Join(causes, item.Err)
		return item.Close()
	})
	return errors.Join(causes, err, h.Close())
}

func TestTheExpansionLimitDoesNotMultiplyWithEachLayer(t *testing.T) {
	inner := gzipAtLevel(bytes.Repeat([]byte("{}\n"), 4<<20), gzip.HuffmanOnly)
	if err := openEach(t, inner); err != nil {
		t.Fatalf("one layer: %v", err)
	}
	if err := openEach(t, zipOf(inner)); !errors.Is(err, errExpansion) {
		t.Errorf("two layers: %v", err)
	}
}

func FuzzArchive(f *testing.F) {
	records := []byte(`{"hash": "00"}` + "\n")
	var tarred bytes.Buffer
	w := tar.NewWriter(&tarred)
	if err := errors.Join(w.AddFS(fstest.MapFS{"a": {Data: records}, "b": {Data: zipOf(records)}}), w.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add(zipOf(records))
	f.Add(zipOf(zipOf(records)))
	f.Add(tarred.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := openEach(t, content); errors.Is(err, ErrInternal) {
			t.Error(err)
		}
	})
}
