package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ledgerproof/internal/ask"
	"ledgerproof/report"
)

// RegisterRequest names the attestations to list by case.
type RegisterRequest struct {
	// Attestations are files, or folders in which other kinds of file are passed over.
	Attestations []string
	Trust        Trust
	// Output is a folder, which is made if need be.
	Output   Output
	Signer   Signer
	Program  report.Program
	USLetter bool
}

// Registered is a register, and where it and its letters are.
type Registered struct {
	Register *report.Register `json:",inline"`
	Paths    []string         `json:"paths"`
	Letters  []string         `json:"letters"`
	// PassedOver are the files in the given folders that are no attestations.
	PassedOver []string `json:"passedOver"`
	// OtherLetters were in the letters' folder before, and are not this register's.
	OtherLetters []string `json:"otherLetters"`
}

// Register writes the signed register and the letters, whatever the outcomes.
func Register(ctx context.Context, request RegisterRequest) (*Registered, error) {
	out := request.Output
	if info, err := os.Stat(out.Path); err == nil && !info.IsDir() {
		return nil, ask.For(ask.Output,
			fmt.Errorf("%s is a file; name a folder for the register and its letters", out.Path))
	}
	pdf, workbook := filepath.Join(out.Path, "register.pdf"), filepath.Join(out.Path, "register.xlsx")
	for _, path := range []string{pdf, workbook} {
		if err := out.At(path).CheckPlain(); err != nil {
			return nil, err
		}
	}
	given, err := gatherAttestations(ctx, request.Attestations, request.Trust)
	if err != nil {
		return nil, err
	}
	signer, err := request.Signer.Load()
	if err != nil {
		return nil, err
	}
	r := report.NewRegister(given.intact, given.altered, request.Program, time.Now())
	files, err := r.Sign(ctx, signer, request.USLetter)
	if err != nil {
		return nil, err
	}

	result := &Registered{Register: r, Paths: []string{pdf, workbook}, PassedOver: given.passedOver}
	contents := map[string][]byte{pdf: files.PDF, workbook: files.XLSX}
	letters := filepath.Join(out.Path, "letters")
	for _, c := range r.Cases {
		if c.Letter != "" {
			path := filepath.Join(letters, c.Letter)
			contents[path] = files.Letters[c.Letter]
			result.Letters = append(result.Letters, path)
		}
	}
	if err := out.At(letters).saveInFolder(contents); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(letters) // this only adds a warning
	for _, entry := range entries {
		if files.Letters[entry.Name()] == nil {
			result.OtherLetters = append(result.OtherLetters, filepath.Join(letters, entry.Name()))
		}
	}
	return result, nil
}
