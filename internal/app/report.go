package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ledgerproof/internal/ask"
	"ledgerproof/report"
	"ledgerproof/verify"
)

// ReportNames are the files that Report writes.
var ReportNames = []string{"report.pdf", "report.xlsx", "report.json"}

// ReportRequest names ledgers to check and write up.
type ReportRequest struct {
	VerifyRequest
	// Output is a folder, which is made if need be.
	Output   Output
	Signer   Signer
	Settings report.Settings
	// Bundle adds BundleName.
	Bundle bool
	// Program is called after the check, so that hashing the executable can overlap with it.
	Program func() report.Program
}

// Reported is the result of the check, as Verify gives it, and where its reports are.
type Reported struct {
	Result       *verify.Result
	Paths        []string
	ResultDigest string
}

// Report checks ledgers and writes signed reports, whatever the verdict.
func Report(ctx context.Context, request ReportRequest) (*Reported, error) {
	job, err := request.prepare()
	if err != nil {
		return nil, err
	}
	defer job.release()
	output, names := job.guard(request.Output), ReportNames
	if request.Bundle {
		names = append(slices.Clip(names), BundleName)
	}
	paths, err := reportPaths(output, names)
	if err != nil {
		return nil, err
	}
	if request.Engagement != "" {
		request.Settings.Engagement = job.engagement
	}
	signer, err := request.Signer.Load()
	if err != nil {
		return nil, err
	}
	draft := report.Start(request.Settings, &job.options)
	result, err := job.run(ctx)
	if err != nil {
		return nil, err
	}
	r := draft.Finish(result, time.Now())
	r.Program = request.Program()
	files, err := r.Sign(signer)
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{paths[0]: files.PDF, paths[1]: files.XLSX, paths[2]: files.JSON}
	if request.Bundle {
		var bundle bytes.Buffer
		if err := writeBundle(&bundle, r, files, job.scope(request.Checking, result), signer); err != nil {
			return nil, err
		}
		contents[paths[3]] = bundle.Bytes()
	}
	if err := output.saveInFolder(contents); err != nil {
		return nil, err
	}
	for _, l := range result.Ledgers {
		l.Population = nil // only the reports asked for it
	}
	return &Reported{Result: result, Paths: paths, ResultDigest: r.ResultDigest}, nil
}

// reportPaths refuses a bad folder before any work is done.
func reportPaths(folder Output, names []string) (paths []string, err error) {
	if info, err := os.Stat(folder.Path); err == nil && !info.IsDir() {
		return nil, ask.For(ask.Output, fmt.Errorf("%s is a file; name a folder for the three reports", folder.Path))
	}
	for _, name := range names {
		path := filepath.Join(folder.Path, name)
		if err := folder.At(path).CheckPlain(); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// saveInFolder leaves all the files, or no file and no new folder.
func (o Output) saveInFolder(contents map[string][]byte) error {
	var made []string
	for folder := filepath.Clean(o.Path); !slices.Contains(made, folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, folder)
	}
	err := os.MkdirAll(o.Path, 0o750)
	if err == nil {
		err = o.saveAll(contents)
	}
	if err != nil {
		for _, folder := range made {
			_ = os.Remove(folder) // only if it is empty
		}
	}
	return err
}
