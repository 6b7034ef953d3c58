package app

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"ledgerproof/formats"
	"ledgerproof/internal/sign"
	"ledgerproof/internal/words"
	"ledgerproof/verify/statement"
)

// openBundle returns nil for any other file.
func openBundle(path string) *zip.ReadCloser {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe can be read only once
	}
	archive, _ := zip.OpenReader(path) // what does not open is no bundle
	if archive == nil || memberOf(archive, bundleList) != nil || memberOf(archive, "SHA256SUMS") != nil {
		return archive
	}
	_ = archive.Close() // it was only read
	return nil
}

func memberOf(archive *zip.ReadCloser, name string) *zip.File {
	if at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name }); at >= 0 {
		return archive.File[at]
	}
	return nil
}

// checkBundle checks the report in a bundle, once every file is as its signer listed it.
func checkBundle(ctx context.Context, request CheckRequest, archive *zip.ReadCloser) (*SignedFile, error) {
	defer func() { _ = archive.Close() }() // it was only read
	list, signed, err := readBundle(archive)
	if err != nil {
		return request.Trust.CheckSignature(request.File, "bundle", &sign.Signature{Problem: err.Error()})
	}
	checked, err := checkReport(ctx, request, signed)
	if err != nil {
		return nil, err
	}
	checked.Kind = "bundle"
	claim := checked.Signed
	claim.Lines = append(claim.Lines, "The bundle's "+words.Plural(len(list.Subject), "file")+" are as signed.")
	for _, what := range list.Predicate.LeftOut {
		claim.Lines = append(claim.Lines, "Left out: "+what)
	}
	return checked, nil
}

func readBundle(archive *zip.ReadCloser) (list *statement.Statement[bundled], report *sign.File, err error) {
	listed, err := signedMember(archive, bundleList)
	if err == nil {
		list, err = statement.Decode[bundled](statement.BundleType, listed.Payload)
	}
	if err == nil {
		err = compareMembers(archive, list.Subject)
	}
	if err == nil {
		report, err = signedMember(archive, "report.json")
	}
	if err == nil && !report.Signature.Signer().Equal(listed.Signature.Signer()) {
		err = errors.New("the bundle was signed by someone other than its report")
	}
	return list, report, err
}

func signedMember(archive *zip.ReadCloser, name string) (*sign.File, error) {
	var content bytes.Buffer
	if err := copyMember(&content, memberOf(archive, name)); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	file, err := sign.CheckFile(content.Bytes())
	if err != nil || !file.Signature.Intact {
		return nil, fmt.Errorf("%s is not as it was signed", name)
	}
	return file, nil
}

func compareMembers(archive *zip.ReadCloser, subjects []statement.Subject) error {
	unlisted := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool {
		return f.FileInfo().IsDir() || f == memberOf(archive, bundleList)
	})
	for _, subject := range subjects {
		hash, member := sha256.New(), memberOf(archive, subject.Name)
		if err := copyMember(hash, member); err != nil {
			return fmt.Errorf("%.200s %w", subject.Name, err)
		} else if fmt.Sprintf("%x", hash.Sum(nil)) != subject.Digest["sha256"] {
			return fmt.Errorf("%.200s was changed", subject.Name)
		}
		unlisted = slices.DeleteFunc(unlisted, func(f *zip.File) bool { return f == member })
	}
	if len(unlisted) > 0 {
		return fmt.Errorf("%.200s was added", unlisted[0].Name)
	}
	return nil
}

func copyMember(w io.Writer, member *zip.File) error {
	if member == nil {
		return errors.New("is missing")
	}
	if member.UncompressedSize64 > formats.FreeExpansion+formats.MaxExpansion*member.CompressedSize64 {
		return errors.New("unpacks to far more than a bundle's file does")
	}
	content, err := member.Open()
	if err == nil {
		_, err = io.Copy(w, content)
	}
	if err != nil {
		return errors.New("is damaged")
	}
	return nil
}
