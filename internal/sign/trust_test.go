package sign_test

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/timestamp"

	"ledgerproof/internal/sign"
	"ledgerproof/internal/sign/signtest"
)

func year(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }

func trusting(roots ...*x509.Certificate) sign.Trust {
	return sign.Trust{Roots: roots, Authorities: roots}
}

func TestTrust(t *testing.T) {
	sign.SetClock(t, year(2040))
	var never time.Time
	root := signtest.NewCA(t, "Test root")
	ca := root.Certificate()
	own := signtest.Identity(t, "Test signer", signtest.Valid(year(2025), year(2028)))
	issued := root.Intermediate(t, "Test issuer").Issue(t, "Test signer", sign.P256, signtest.Valid(year(2025), year(2028)))
	underExpired := root.Intermediate(t, "Test issuer", signtest.Valid(year(2020), year(2028))).Issue(t, "Test signer", sign.P256)
	underOwn := signtest.CA{Identity: own}.Issue(t, "Test signer", sign.P256)
	authority := signtest.NewAuthority(t)
	signature := func(id sign.Identity, claimed, stamped time.Time) *sign.Signature {
		if !stamped.IsZero() {
			id.TSA = authority.URL
			authority.Edit = func(s *timestamp.Timestamp) { s.Time = stamped }
		}
		sig, err := signedEnvelope(t, id).Check()
		wantIntact(t, sig, err)
		sig.ClaimedTime = claimed
		return sig
	}
	for name, c := range map[string]struct {
		trust   sign.Trust
		sig     *sign.Signature
		now     int
		trusted bool
		basis   sign.TimeBasis
		says    string
	}{
		"own":                {sign.Trust{Own: own.Chain[0]}, signature(own, never, never), 2026, true, sign.AtPresent, "your own"},
		"listed":             {trusting(issued.Chain[0]), signature(issued, never, never), 2026, true, sign.AtPresent, "one of the trusted"},
		"under a root":       {trusting(ca), signature(issued, never, never), 2026, true, sign.AtPresent, `under the trusted certificate "Test root"`},
		"root only carried":  {sign.Trust{}, signature(issued, year(2026), never), 2026, false, sign.AtPresent, sign.Fingerprint(issued.Chain[0])},
		"same name":          {sign.Trust{Own: own.Chain[0]}, signature(signtest.Identity(t, "Test signer"), never, never), 2026, false, sign.AtPresent, "not a trusted"},
		"issued by a non-CA": {trusting(own.Chain[0]), signature(underOwn, never, never), 2026, false, sign.AtPresent, "not a trusted"},
		"own CA":             {sign.Trust{Own: ca}, signature(issued, never, never), 2026, false, sign.AtPresent, "not a trusted"},
		"not yet valid":      {trusting(ca), signature(issued, year(2026), never), 2024, false, sign.AtPresent, "was not valid at 2024"},
		"expired since":      {trusting(ca), signature(issued, year(2026), never), 2040, true, sign.AtClaimedTime, "signer claims"},
		"issuer expired":     {trusting(ca), signature(underExpired, year(2026), never), 2040, true, sign.AtClaimedTime, "signer claims"},
		"expired, no time":   {sign.Trust{Own: own.Chain[0]}, signature(own, never, never), 2040, true, sign.AtUnknownTime, "nothing shows"},
		"claimed too late":   {trusting(ca), signature(issued, year(2030), never), 2040, false, sign.AtClaimedTime, "was not valid at 2030"},
		"stamped in time":    {trusting(ca, authority.Root), signature(issued, never, year(2026)), 2095, true, sign.AtTimestamp, "trusted timestamp"},
		"backdated":          {trusting(ca, authority.Root), signature(issued, year(2026), year(2030)), 2040, false, sign.AtTimestamp, "was not valid at 2030"},
		"unknown authority":  {trusting(ca), signature(issued, never, year(2026)), 2040, true, sign.AtClaimedTime, "no trusted timestamp"},
		"broken":             {trusting(ca), &sign.Signature{Chain: issued.Chain}, 2026, false, "", "not intact"},
	} {
		t.Run(name, func(t *testing.T) {
			got := c.trust.Signer(c.sig, year(c.now))
			if got.Trusted != c.trusted || got.Basis != c.basis || !strings.Contains(got.Reason, c.says) {
				t.Errorf("got %+v", got)
			}
			if stamp := c.trust.Authority(c.sig); stamp.Trusted != (c.basis == sign.AtTimestamp) {
				t.Errorf("got authority %+v", stamp)
			}
		})
	}
	if (sign.Trust{Own: authority.Signer.Chain[0]}).Authority(signature(own, never, year(2026))).Trusted {
		t.Error("the own identity was trusted to witness time")
	}
}
