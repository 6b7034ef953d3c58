package sign_test

import (
	"crypto/x509"
	"encoding/asn1"
	"strings"
	"testing"
	"time"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func usedFor(usages ...x509.ExtKeyUsage) signtest.Option {
	return func(c *x509.Certificate) { c.ExtKeyUsage = usages }
}

func usedForOID(oid ...int) signtest.Option {
	return func(c *x509.Certificate) { c.UnknownExtKeyUsage = []asn1.ObjectIdentifier{oid} }
}

func TestACertificateServesOnlyItsPurpose(t *testing.T) {
	for name, c := range map[string]struct {
		purpose signtest.Option
		fit     bool
	}{
		"no limit":         {usedFor(), true},
		"any":              {usedFor(x509.ExtKeyUsageAny), true},
		"logins and mail":  {usedFor(x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageEmailProtection), true},
		"documents":        {usedForOID(1, 3, 6, 1, 5, 5, 7, 3, 36), true},
		"Office documents": {usedForOID(1, 3, 6, 1, 4, 1, 311, 10, 3, 12), true},
		"Adobe documents":  {usedForOID(1, 2, 840, 113583, 1, 1, 5), true},
		"web server":       {usedFor(x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth), false},
		"code":             {usedFor(x509.ExtKeyUsageCodeSigning), false},
		"timestamps":       {signtest.ForTimestamping, false},
		"private":          {usedForOID(2, 999, 7), false},
	} {
		t.Run(name, func(t *testing.T) {
			root, limitedRoot := signtest.NewCA(t, "Test root"), signtest.NewCA(t, "Test root", c.purpose)
			limited := root.Issue(t, "Test signer", sign.P256, c.purpose)
			underLimited := root.Intermediate(t, "Test issuer", c.purpose).Issue(t, "Test signer", sign.P256)
			for where, use := range map[string]struct {
				id    sign.Identity
				trust sign.Trust
			}{
				"signer": {limited, trusting(root.Certificate())},
				"listed": {limited, trusting(limited.Chain[0])},
				"own":    {limited, sign.Trust{Own: limited.Chain[0]}},
				"issuer": {underLimited, trusting(root.Certificate())},
				"root":   {limitedRoot.Issue(t, "Test signer", sign.P256), trusting(limitedRoot.Certificate())},
			} {
				sig, err := signedEnvelope(t, use.id).Check()
				wantIntact(t, sig, err)
				for _, now := range []time.Time{year(2026), year(2100)} {
					got := use.trust.Signer(sig, now)
					if got.Trusted != c.fit || strings.Contains(got.Reason, "another purpose") == c.fit {
						t.Errorf("%s: got %+v", where, got)
					}
				}
			}
			if err := limited.Validate(signingTime); (err == nil) != c.fit {
				t.Errorf("signing: got %v", err)
			}
		})
	}
}

func TestSignersAndAuthoritiesAreTrustedApart(t *testing.T) {
	s := newSigner(t, sign.P256, true)
	sig, err := signedEnvelope(t, s.Identity).Check()
	wantIntact(t, sig, err)
	both := []*x509.Certificate{s.root.Certificate(), s.authority.Root}
	forTime, forSigners := sign.Trust{Authorities: both}, sign.Trust{Roots: both}
	if forTime.Signer(sig, time.Now()).Trusted || !forTime.Authority(sig).Trusted {
		t.Error("an authority's root must vouch for the time alone")
	}
	if !forSigners.Signer(sig, time.Now()).Trusted || forSigners.Authority(sig).Trusted {
		t.Error("a signer's root must vouch for the signer alone")
	}
}
