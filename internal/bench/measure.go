package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"
)

// timing is the median wall time and the peak memory of several runs.
type timing struct {
	seconds float64
	mib     int64
}

func (b *bench) median(run func() (mib int64, err error)) (t timing, err error) {
	var times []float64
	for range b.runs + 1 {
		start := time.Now()
		mib, err := run()
		if err != nil {
			return t, err
		}
		times, t.mib = append(times, time.Since(start).Seconds()), max(t.mib, mib)
	}
	// The first run only warms the file cache.
	t.seconds = slices.Sorted(slices.Values(times[1:]))[b.runs/2]
	return t, nil
}

// floor times one SHA-256 pass over a file.
func (b *bench) floor(path string) (timing, error) {
	return b.median(func() (int64, error) { return b.execute(0, "openssl", "dgst", "-sha256", path) })
}

// execute runs a program that must exit with the code. The argument "<FILE" pipes a file in.
func (b *bench) execute(code int, program string, args ...string) (mib int64, err error) {
	command := exec.Command(program, args...)
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "<") }); i >= 0 {
		file, err := os.Open(args[i][1:])
		if err != nil {
			return 0, err
		}
		defer func() { _ = file.Close() }()
		command.Args[i+1], command.Stdin = "-", struct{ io.Reader }{file}
	}
	var messages strings.Builder
	command.Stderr, command.Env = &messages, append(os.Environ(), "LEDGERPROOF_KEY="+b.path("identity.pem"))
	if err := command.Run(); command.ProcessState == nil || command.ProcessState.ExitCode() != code {
		return 0, fmt.Errorf("%s %s: %v, where exit code %d was expected\n%s",
			program, strings.Join(args, " "), err, code, &messages)
	}
	// Windows has no such field.
	if peak := reflect.ValueOf(command.ProcessState.SysUsage()).Elem().FieldByName("Maxrss"); peak.IsValid() {
		mib = peak.Int() >> 10
		if runtime.GOOS == "darwin" {
			mib >>= 10
		}
	}
	return mib, nil
}
