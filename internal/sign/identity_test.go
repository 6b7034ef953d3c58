package sign_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func TestValidateRefuses(t *testing.T) {
	good := signtest.Identity(t, "Test signer")
	stranger := signtest.Identity(t, "Other signer")
	_, edwards, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	short, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	withKey := func(key crypto.Signer) sign.Identity { return signtest.CA{}.Certify(t, "Test signer", key) }
	pdf, book := samplePDF(t), sampleBook(t)
	for says, id := range map[string]sign.Identity{
		"no private key":   {},
		"no certificate":   {Key: good.Key},
		"expired on 2025":  signtest.Identity(t, "Test signer", signtest.Valid(year(2020), year(2025))),
		"not valid until":  signtest.Identity(t, "Test signer", signtest.Valid(year(2030), year(2035))),
		"does not belong":  {Key: stranger.Key, Chain: good.Chain},
		"RSA or ECDSA":     withKey(edwards),
		"too weak":         withKey(short),
		"too large":        {Key: &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Lsh(big.NewInt(1), 20000)}}, Chain: good.Chain},
		"forbids signing":  signtest.NewCA(t, "Test root").Identity,
		"then each issuer": {Key: good.Key, Chain: slices.Concat(good.Chain, stranger.Chain)},
	} {
		t.Run(says, func(t *testing.T) {
			wantError(t, id.Validate(signingTime), says)
			_, err := id.SignPDF(pdf, nil, signingTime)
			wantError(t, err, says)
			_, err = id.SignXLSX(book, signingTime)
			wantError(t, err, says)
		})
	}
}

func TestNameIsPrintable(t *testing.T) {
	if got := sign.Name(signtest.Identity(t, "Prüfer\n\x1b\u202e").Chain[0]); got != "Prüfer\uFFFD\uFFFD\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func block(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func TestLoad(t *testing.T) {
	for _, kind := range signtest.KeyTypes {
		id := newSigner(t, kind, false).Identity
		der, err := x509.MarshalPKCS8PrivateKey(id.Key)
		must(t, err)
		key := block("PRIVATE KEY", der)
		var traditional []byte
		switch k := id.Key.(type) {
		case *rsa.PrivateKey:
			traditional = block("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(k))
		case *ecdsa.PrivateKey:
			der, err = x509.MarshalECPrivateKey(k)
			must(t, err)
			traditional = block("EC PRIVATE KEY", der)
		}
		stranger := signtest.Identity(t, "Other signer")
		shuffled := sign.Identity{Chain: []*x509.Certificate{id.Chain[2], stranger.Chain[0], id.Chain[0], id.Chain[1], id.Chain[0]}}.CertificatesPEM()
		locked, err := id.PKCS12("open")
		must(t, err)
		unlocked, err := pkcs12.Modern2023.Encode(id.Key, id.Chain[0], id.Chain[1:], "")
		must(t, err)
		for name, c := range map[string]struct {
			file, certs    []byte
			password, says string
		}{
			"one PEM file":       {file: slices.Concat(shuffled, key)},
			"saved on Windows":   {file: bytes.ReplaceAll(slices.Concat([]byte("\uFEFF"), key, shuffled), []byte("\n"), []byte("\r\n"))},
			"two PEM files":      {file: traditional, certs: shuffled},
			"DER certificates":   {file: key, certs: slices.Concat(id.Chain[1].Raw, id.Chain[0].Raw, id.Chain[2].Raw)},
			"PKCS#12":            {file: locked, password: "open"},
			"no password needed": {file: unlocked},
			"wrong password":     {file: locked, password: "shut", says: "password is wrong"},
			"key alone":          {file: key, says: "no certificate"},
			"two keys":           {file: slices.Concat(key, key), says: "several private keys"},
			"no key":             {file: shuffled, says: "no private key"},
			"no key, DER":        {file: id.Chain[0].Raw, says: "no private key"},
			"other certificate":  {file: key, certs: stranger.CertificatesPEM(), says: "does not belong"},
			"cut-off bundle":     {file: key, certs: shuffled[:len(shuffled)-40], says: "cut off"},
			"key as certificate": {file: key, certs: key, says: "holds no certificate"},
			"encrypted key":      {file: block("ENCRYPTED PRIVATE KEY", der), says: "openssl pkcs12 -export"},
			"something else":     {file: statement, says: "not a PEM file"},
			"empty":              {says: "is empty"},
		} {
			t.Run(string(kind)+","+name, func(t *testing.T) {
				certPath, asked := "", false
				if c.certs != nil {
					certPath = signtest.TempFile(t, "certs", c.certs)
				}
				got, err := sign.Load(signtest.TempFile(t, "identity", c.file), certPath, func() (string, error) {
					asked = true
					return c.password, nil
				})
				if asked != (c.password != "") {
					t.Errorf("asked for a password: %v", asked)
				}
				if c.says != "" {
					wantError(t, err, c.says)
					return
				}
				must(t, err)
				must(t, got.Validate(signingTime))
				if !bytes.Equal(got.CertificatesPEM(), id.CertificatesPEM()) {
					t.Error("the chain is not leaf, issuer, root")
				}
			})
		}
	}
}

func TestGenerateAndSave(t *testing.T) {
	id, err := sign.Generate("Test signer", "", signingTime)
	must(t, err)
	must(t, id.Validate(signingTime))
	if key, ok := id.Key.(*rsa.PrivateKey); !ok || key.N.BitLen() != 3072 || id.Chain[0].IsCA || sign.Name(id.Chain[0]) != "Test signer" {
		t.Errorf("got a %T for %q, CA: %v", id.Key, sign.Name(id.Chain[0]), id.Chain[0].IsCA)
	}
	_, err = sign.Generate("Test signer", "dsa", signingTime)
	wantError(t, err, "unknown key type")

	path := filepath.Join(t.TempDir(), "ledgerproof", "identity.pem")
	wantStored := func(want sign.Identity) {
		t.Helper()
		got, err := sign.Load(path, "", nil)
		must(t, err)
		files, err := os.ReadDir(filepath.Dir(path))
		if err != nil || len(files) != 1 || !got.Chain[0].Equal(want.Chain[0]) {
			t.Fatalf("got %q among %d files (%v)", sign.Name(got.Chain[0]), len(files), err)
		}
		for name, mode := range map[string]fs.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
			info, err := os.Stat(name)
			must(t, err)
			if runtime.GOOS != "windows" && info.Mode().Perm() != mode {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
		}
	}
	must(t, id.Save(path, false))
	other := signtest.Identity(t, "Other signer")
	if err := other.Save(path, false); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("got %v for an existing file", err)
	}
	wantStored(id)
	must(t, other.Save(path, true))
	wantStored(other)
}

func TestFirstRunsAgreeOnOneIdentity(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledgerproof", "identity.pem")
	fingerprints := make([]string, 16)
	var creators atomic.Int32
	var runs sync.WaitGroup
	for i := range fingerprints {
		runs.Go(func() {
			id, created, err := sign.LoadOrCreate(path, "Test signer", sign.P256, signingTime)
			if err != nil {
				t.Error(err)
				return
			}
			if fingerprints[i] = sign.Fingerprint(id.Chain[0]); created {
				creators.Add(1)
			}
		})
	}
	runs.Wait()
	if distinct := slices.Compact(fingerprints); len(distinct) != 1 || creators.Load() != 1 {
		t.Errorf("%d runs created an identity, and the runs use %v", creators.Load(), distinct)
	}
}

func TestDamagedIdentityIsNotReplaced(t *testing.T) {
	_, _, err := sign.LoadOrCreate(signtest.TempFile(t, "identity.pem", statement), "Test signer", sign.P256, signingTime)
	wantError(t, err, "not a PEM file")
}
