package packaging

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// TestInstall works on a clone, so it tests what is committed.
func TestInstall(t *testing.T) {
	if _, err := exec.LookPath("goreleaser"); err != nil || os.Getenv("LEDGERPROOF_INSTALL_TEST") != "1" {
		t.Skip("set LEDGERPROOF_INSTALL_TEST=1 and put goreleaser on PATH to build and install a release")
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	clone := filepath.Join(t.TempDir(), "clone")
	run(t, ".", nil, "git", "clone", "--quiet", (&url.URL{Scheme: "file", Path: filepath.ToSlash(checkout)}).String(), clone)
	commit := strings.TrimSpace(run(t, clone, nil, "git", "rev-parse", "HEAD"))
	sample := read(t, clone, "testdata/samples/meshflow.db")

	t.Run("clone", func(t *testing.T) {
		bin := t.TempDir()
		run(t, clone, []string{"GOBIN=" + bin, "CGO_ENABLED=0"}, "go", "install", "-trimpath", "-buildvcs=true", ".")
		mainJob(t, filepath.Join(bin, "ledgerproof"), sample, "development (commit "+commit+")")
	})

	t.Run("deb", func(t *testing.T) {
		if _, err := exec.LookPath("dpkg"); err != nil || runtime.GOOS != "linux" {
			t.Skip("a deb needs Linux and dpkg")
		}
		root := installDeb(t, buildDeb(t, clone))
		program := filepath.Join(root, "usr/bin/ledgerproof")
		mainJob(t, program, sample, "-SNAPSHOT-"+commit[:7], "(commit "+commit+")")
		binary, err := elf.Open(program)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = binary.Close() }()
		if binary.Section(".interp") != nil {
			t.Error("the binary is linked dynamically")
		}
		for path, part := range map[string]string{
			"bash-completion/completions/ledgerproof":    "--hmac-key-file",
			"zsh/vendor-completions/_ledgerproof":        "#compdef ledgerproof",
			"fish/vendor_completions.d/ledgerproof.fish": "-l hmac-key-file",
			"doc/ledgerproof/THIRD_PARTY_NOTICES.txt":    "SIL OPEN FONT LICENSE",
		} {
			contains(t, read(t, root, "usr/share", path), part)
		}
	})
}

// buildDeb runs the release's own configuration, narrowed to this platform.
func buildDeb(t *testing.T, clone string) string {
	config := read(t, clone, ".goreleaser.yaml")
	for key, value := range map[string]string{"goos": runtime.GOOS, "goarch": runtime.GOARCH} {
		config = regexp.MustCompile(key+`: \[.*\]`).ReplaceAllString(config, key+": ["+value+"]")
	}
	narrowed := filepath.Join(t.TempDir(), "goreleaser.yaml")
	write(t, narrowed, config)
	run(t, clone, nil, "goreleaser", "release", "--snapshot", "--clean", "--config", narrowed)
	debs, err := filepath.Glob(filepath.Join(clone, "dist", "*.deb"))
	if err != nil || len(debs) != 1 {
		t.Fatalf("the packages are %v (%v), want one", debs, err)
	}
	contains(t, read(t, clone, "dist/checksums.txt"), fmt.Sprintf("%x  %s", sha256.Sum256([]byte(read(t, debs[0]))), filepath.Base(debs[0])))
	return debs[0]
}

func installDeb(t *testing.T, deb string) (root string) {
	root = t.TempDir()
	database := filepath.Join(root, "var/lib/dpkg")
	write(t, filepath.Join(database, "status"), "")
	// Slim images tell dpkg to leave out documentation.
	run(t, root, nil, "dpkg", "--root="+root, "--admindir="+database, "--log="+filepath.Join(root, "dpkg.log"),
		"--force-not-root", "--force-bad-path", "--path-include=*", "--install", deb)
	return root
}

// mainJob verifies a ledger, writes the signed reports and checks them, as a new user in an empty folder.
func mainJob(t *testing.T, program, sample string, version ...string) {
	dir := t.TempDir()
	user := []string{"HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "AppData=" + dir, "LEDGERPROOF_KEY="}
	write(t, filepath.Join(dir, "ledger.db"), sample)
	contains(t, run(t, dir, user, program, "--version"), version...)
	contains(t, run(t, dir, user, program, "verify", "ledger.db"), "VERIFIED")
	run(t, dir, user, program, "report", "ledger.db", "--out", "audit")
	for _, name := range []string{"report.pdf", "report.xlsx", "report.json"} {
		run(t, dir, user, program, "check", filepath.Join("audit", name), "--ledger", "ledger.db")
	}
}

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.300q", part, text)
		}
	}
}
