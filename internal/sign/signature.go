package sign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"time"
)

// maxAttachmentSize bounds what Attachment and Part inflate into memory.
const maxAttachmentSize = 1 << 30

// Signature is what checking a file found. Unless Intact is true, the other
// fields are only what the file claims, and may be empty.
type Signature struct {
	// Intact means that the whole file is as the key of Chain[0] signed it.
	Intact bool
	// Problem says in plain words why Intact is false.
	Problem string
	// Chain is the signer's certificate, then the issuers that the file carries.
	Chain []*x509.Certificate
	// ClaimedTime is the signer's own clock. An envelope has none: set it from
	// the statement's time before asking Trust.
	ClaimedTime time.Time
	// Timestamp is nil unless the file has a token that matches the signature.
	Timestamp *Timestamp

	attachment, part func(name string) ([]byte, error)
}

// Attachment is a file carried inside a signed PDF or workbook.
type Attachment struct {
	Name        string // letters, digits, dots, hyphens and underscores
	MediaType   string // application/octet-stream if empty
	Description string // shown by PDF viewers
	Data        []byte
}

// Signer returns the signer's certificate, or nil if the file shows none.
func (s *Signature) Signer() *x509.Certificate {
	if len(s.Chain) == 0 {
		return nil
	}
	return s.Chain[0]
}

// Attachment returns a file that was attached when the PDF or workbook was
// signed. It refuses unless the signature is intact. If there is no such file,
// the error matches fs.ErrNotExist.
func (s *Signature) Attachment(name string) ([]byte, error) { return s.read(s.attachment, name) }

// Part is like Attachment for any signed part of a workbook, such as "xl/workbook.xml".
func (s *Signature) Part(name string) ([]byte, error) { return s.read(s.part, name) }

func (s *Signature) read(open func(string) ([]byte, error), name string) ([]byte, error) {
	if !s.Intact {
		return nil, fmt.Errorf("cannot read %q: the signature is not intact", name)
	}
	if open == nil {
		return nil, notAttached(name)
	}
	return open(name)
}

func notAttached(name string) error {
	return fmt.Errorf("the signed file holds no %q: %w", name, fs.ErrNotExist)
}

// conclude records the outcome of a check; a nil problem means intact.
func (s *Signature) conclude(problem error) *Signature {
	s.Intact = problem == nil
	if problem != nil {
		s.Problem = problem.Error()
	}
	return s
}

// These sets need no escaping in a PDF string, a part name or a URI.
var (
	attachmentName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,126}[A-Za-z0-9])?$`)
	plainMediaType = regexp.MustCompile(`^[a-z0-9.+-]+/[a-z0-9.+-]+$`)
)

func (a Attachment) mediaType() string {
	if a.MediaType == "" {
		return "application/octet-stream"
	}
	return a.MediaType
}

func validateAttachments(attachments []Attachment) error {
	seen := map[string]bool{}
	for _, a := range attachments {
		folded := strings.ToLower(a.Name)
		switch {
		case !attachmentName.MatchString(a.Name):
			return fmt.Errorf("cannot attach %q: use letters, digits, dots, hyphens and underscores in its name",
				a.Name)
		case !plainMediaType.MatchString(a.mediaType()):
			return fmt.Errorf("cannot attach %q: %q is not a plain media type such as application/json",
				a.Name, a.MediaType)
		case seen[folded]:
			return fmt.Errorf("cannot attach %q twice", a.Name)
		case len(a.Data) > maxAttachmentSize:
			return fmt.Errorf("cannot attach %q: it is larger than %d bytes", a.Name, maxAttachmentSize)
		}
		seen[folded] = true
	}
	return nil
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", limit)
	}
	return data, err
}

// signDigest signs a SHA-256 digest: PKCS#1 v1.5 for RSA, DER for ECDSA.
func (id Identity) signDigest(digest []byte) ([]byte, error) {
	value, err := id.Key.Sign(rand.Reader, digest, crypto.SHA256)
	if err != nil {
		return nil, fmt.Errorf("the key could not sign: %w", err)
	}
	// The key may live in a device that uses another scheme.
	if verifyDigest(id.Chain[0], digest, value) != nil {
		return nil, errors.New("the key made a signature that its certificate does not verify; " +
			"it must use PKCS#1 v1.5 or DER-encoded ECDSA")
	}
	return value, nil
}

func verifyDigest(cert *x509.Certificate, digest, value []byte) error {
	if err := checkKeyType(cert.PublicKey); err != nil {
		return err
	}
	valid := false
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		valid = rsa.VerifyPKCS1v15(key, crypto.SHA256, digest, value) == nil
	case *ecdsa.PublicKey:
		valid = ecdsa.VerifyASN1(key, digest, value)
	}
	if !valid {
		return errors.New("the signature does not match the content: one of them was changed after signing")
	}
	return nil
}

func parseChain(certs [][]byte) ([]*x509.Certificate, error) {
	if len(certs) == 0 {
		return nil, errors.New("the signature carries no certificate")
	}
	var chain []*x509.Certificate
	for _, der := range certs {
		cert, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, errors.New("a certificate in the signature is damaged")
		}
		chain = append(chain, cert)
	}
	return chain, checkLinks(chain)
}

func rawChain(chain []*x509.Certificate) [][]byte {
	certs := make([][]byte, len(chain))
	for i, cert := range chain {
		certs[i] = cert.Raw
	}
	return certs
}
