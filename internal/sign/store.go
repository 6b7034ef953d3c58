package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// KeyType names a kind of key that Generate makes. The zero value means RSA3072.
type KeyType string

// The kinds of key that Generate makes.
const (
	RSA3072 KeyType = "rsa"
	P256    KeyType = "ecdsa"
)

const selfSignedYears = 10

// Generate makes a self-signed identity that is valid for ten years. It is no
// CA, so whoever trusts its certificate trusts that one key and nothing else.
func Generate(commonName string, kind KeyType, now time.Time) (Identity, error) {
	if strings.TrimSpace(commonName) == "" {
		return Identity{}, errors.New("the identity needs a name")
	}
	var key crypto.Signer
	var err error
	switch kind {
	case RSA3072, "":
		key, err = rsa.GenerateKey(rand.Reader, 3072)
	case P256:
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	default:
		err = fmt.Errorf("unknown key type %q; use %s or %s", kind, RSA3072, P256)
	}
	if err != nil {
		return Identity{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             now.Add(-time.Hour), // other clocks may be behind
		NotAfter:              now.AddDate(selfSignedYears, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageContentCommitment,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return Identity{}, fmt.Errorf("cannot make the certificate: %w", err)
	}
	chain, err := parseChain([][]byte{der})
	return Identity{Key: key, Chain: chain}, err
}

// DefaultPath returns where the user's own identity is kept.
func DefaultPath() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no folder to keep the signing identity in (%w); name an identity file", err)
	}
	return filepath.Join(dir, "ledgerproof", "identity.pem"), nil
}

// LoadOrCreate loads the identity at path, first making a self-signed one if
// there is none. Runs that race all return the one identity that was stored.
func LoadOrCreate(path, commonName string, kind KeyType, now time.Time) (id Identity, created bool, err error) {
	if id, err = loadSaved(path); !errors.Is(err, fs.ErrNotExist) {
		return id, false, err
	}
	if id, err = Generate(commonName, kind, now); err != nil {
		return Identity{}, false, err
	}
	if err = id.Save(path, false); err == nil {
		return id, true, nil
	}
	if !errors.Is(err, fs.ErrExist) {
		return Identity{}, false, err
	}
	id, err = loadSaved(path)
	return id, false, err
}

// loadSaved waits out the moment in which another run has claimed the name and not yet filled it.
func loadSaved(path string) (Identity, error) {
	const tries, pause = 100, 20 * time.Millisecond
	id, err := Load(path, "", nil)
	for try := 0; try < tries && errors.Is(err, errEmpty); try++ {
		time.Sleep(pause)
		id, err = Load(path, "", nil)
	}
	return id, err
}

// Save writes the key and chain as unencrypted PEM that only the owner can
// read, whole or not at all. Missing folders are made with mode 0700. Without
// force, an existing file stays and the error matches fs.ErrExist.
func (id Identity) Save(path string, force bool) error {
	if err := id.validateKey(); err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(id.Key)
	if err != nil {
		return fmt.Errorf("the key cannot be exported: %w", err)
	}
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	if err := writePrivately(path, append(key, id.CertificatesPEM()...), force); err != nil {
		return fmt.Errorf("cannot save the identity as %s: %w", path, err)
	}
	return nil
}

func writePrivately(path string, data []byte, force bool) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".identity-*") // mode 0600
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if force {
		return os.Rename(temp.Name(), path)
	}
	// The claim fails if the name is taken, so a race has one winner. A hard link would too, but FAT has none.
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fs.ErrExist
	} else if err != nil {
		return err
	}
	err = errors.Join(claim.Close(), os.Rename(temp.Name(), path))
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// CertificatesPEM returns the public chain, leaf first, for others to trust.
func (id Identity) CertificatesPEM() []byte {
	var bundle []byte
	for _, cert := range id.Chain {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return bundle
}

// PKCS12 returns the private key and chain, encrypted with AES-256.
func (id Identity) PKCS12(password string) ([]byte, error) {
	if err := id.validateKey(); err != nil {
		return nil, err
	}
	// The library's 2,048 iterations assume a random password; people choose theirs.
	return pkcs12.Modern2023.WithIterations(100_000).Encode(id.Key, id.Chain[0], id.Chain[1:], password)
}
