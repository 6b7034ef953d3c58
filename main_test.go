package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ledgerproof/internal/sign"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ledgerproof": main})
}

// TestScripts runs the commands as a user would. Each script has a home of its
// own with a ready identity, since making an RSA key is slow.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams(t, filepath.Join("testdata", "script")))
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir:  dir,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			config := filepath.Join(home, "Library", "Application Support") // where macOS looks; the others are told
			env.Setenv("TESTDATA", testdata)
			env.Setenv("HOME", home)
			env.Setenv("XDG_CONFIG_HOME", config)
			env.Setenv("AppData", config)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			own, err := sign.DefaultPath()
			if err != nil {
				own = "identity.pem"
			}
			id, err := sign.Generate("Test signer", sign.P256, time.Now())
			if err != nil {
				return err
			}
			return errors.Join(id.Save(filepath.Join(config, "ledgerproof", filepath.Base(own)), false), os.MkdirAll(home, 0o700))
		},
	}
}

// exits runs a program and demands an exit code: exits N PROGRAM ARGS...
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM ARGS...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
