package main

import (
	"crypto/x509"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

// TestTrustScripts runs the scripts that need a timestamp authority and issued certificates.
func TestTrustScripts(t *testing.T) {
	root, authority := signtest.NewCA(t, "Test root"), signtest.NewAuthority(t)
	signer := root.Issue(t, "Test signer", sign.P256)
	forServers := func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth} }
	server := root.Certify(t, "Test server", signer.Key, forServers)
	params := scriptParams(t, filepath.Join("testdata", "trust"))
	usual := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("TSA", authority.URL)
		env.Setenv("TSA_ROOT", signtest.CertificateFile(t, authority.Root))
		env.Setenv("ROOT", signtest.CertificateFile(t, root.Certificate()))
		if err := signer.Save(filepath.Join(env.WorkDir, "signer.pem"), false); err != nil {
			return err
		}
		if err := server.Save(filepath.Join(env.WorkDir, "server.pem"), false); err != nil {
			return err
		}
		if err := reissueAttestation(server, filepath.Join(env.WorkDir, "by-server.json")); err != nil {
			return err
		}
		return usual(env)
	}
	testscript.Run(t, params)
}

// reissueAttestation signs a stored attestation's statement with an identity that the commands would refuse.
func reissueAttestation(id sign.Identity, path string) error {
	stored, err := os.ReadFile("testdata/v1/attestation.json")
	if err != nil {
		return err
	}
	file, err := sign.CheckFile(stored)
	if err != nil {
		return err
	}
	envelope, err := id.SignStatement(file.Payload)
	if err != nil {
		return err
	}
	text, err := json.Marshal(envelope)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
