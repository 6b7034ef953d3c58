package sign

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Trust is whom the user believes. The system's certificate store is never
// consulted, and revocation is not checked: that would need the network.
type Trust struct {
	// Own is the user's own certificate. It vouches for no other.
	Own *x509.Certificate
	// Roots are trusted as signers and, if CAs, for the signers that they issue.
	Roots []*x509.Certificate
	// Authorities are the same for timestamps. Neither list stands in for the other.
	Authorities []*x509.Certificate
}

// TimeBasis names the time at which certificates were checked.
type TimeBasis string

// The time bases, strongest first.
const (
	AtTimestamp   TimeBasis = "timestamp" // proven by a trusted authority
	AtPresent     TimeBasis = "present"   // the time of the check
	AtClaimedTime TimeBasis = "claimed"   // the signer's word, used once a certificate has expired
	AtUnknownTime TimeBasis = "unknown"   // as above, but the signature gives no time at all
)

// Decision is Trust's answer. The zero value trusts nothing.
type Decision struct {
	Trusted bool
	Reason  string // in plain words; it names the time that was used
	Basis   TimeBasis
	At      time.Time
}

// Signer says whether an intact signature was made by the own identity, by one
// of Roots or by a certificate that chains to one of them, and is for documents.
//
// A trusted timestamp fixes the time at which the chain must be valid. Without
// one the present is tried first. So that stored files outlive certificates, a
// chain that has expired is then checked at the time that the signer claims.
func (t Trust) Signer(sig *Signature, now time.Time) Decision {
	if sig == nil || !sig.Intact || sig.Signer() == nil {
		return Decision{Reason: "the signature is not intact, so it shows no signer"}
	}
	leaf := sig.Signer()
	if err := CheckPurpose(leaf); err != nil {
		return Decision{Reason: err.Error()}
	}
	decideAt := func(basis TimeBasis, at time.Time, when string) (Decision, error) {
		reason, err := vouch(sig.Chain, t.Roots, t.Own, x509.ExtKeyUsageAny, at)
		if err == nil {
			reason += "; the certificate " + when
		}
		return Decision{Trusted: err == nil, Reason: reason, Basis: basis, At: at}, err
	}
	if t.authority(sig, now).Trusted {
		at := sig.Timestamp.Time
		decision, _ := decideAt(AtTimestamp, at, "was valid at "+formatTime(at)+", the time of the trusted timestamp")
		return decision
	}
	present, err := decideAt(AtPresent, now, "is valid at present")
	if !isOutOfDate(err) || now.Before(leaf.NotBefore) {
		return present
	}
	claimed := sig.ClaimedTime
	if claimed.IsZero() && sig.Timestamp != nil {
		claimed = sig.Timestamp.Time
	}
	if claimed.After(now) {
		return present
	}
	var past Decision
	if claimed.IsZero() {
		// No weaker than a claim, since a signer can claim any time.
		past, _ = decideAt(AtUnknownTime, latestStart(sig.Chain),
			"or an issuer has expired, and nothing shows that the signature was made before that")
	} else {
		past, _ = decideAt(AtClaimedTime, claimed,
			"or an issuer has expired, but was valid at "+formatTime(claimed)+
				", the time that the signer claims; no trusted timestamp proves that time")
	}
	return past
}

// Authority says whether the signature's timestamp comes from one of Authorities
// or from an authority that chains to one, checked at the time in the token.
// The own identity does not count: it cannot witness its own time.
func (t Trust) Authority(sig *Signature) Decision { return t.authority(sig, clock()) }

func (t Trust) authority(sig *Signature, now time.Time) Decision {
	if sig == nil || !sig.Intact {
		return Decision{Reason: "the signature is not intact, so no timestamp counts"}
	}
	stamp := sig.Timestamp
	if stamp == nil || len(stamp.Chain) == 0 {
		return Decision{Reason: "the signature has no timestamp"}
	}
	if err := stamp.checkCredible(now); err != nil {
		return Decision{Reason: err.Error()}
	}
	reason, err := vouch(stamp.Chain, t.Authorities, nil, x509.ExtKeyUsageTimeStamping, stamp.Time)
	if err == nil {
		reason += "; the certificate was valid at " + formatTime(stamp.Time) + ", the time in the token"
	}
	return Decision{Trusted: err == nil, Reason: reason, Basis: AtTimestamp, At: stamp.Time}
}

// vouch checks chain[0] at one time, and gives the reason either way.
func vouch(
	chain, trusted []*x509.Certificate, own *x509.Certificate, usage x509.ExtKeyUsage, at time.Time,
) (string, error) {
	leaf := chain[0]
	name := Name(leaf)
	isOwn, isListed := leaf.Equal(own), contains(trusted, leaf)
	roots := poolOf(trusted)
	if isOwn {
		roots.AddCert(leaf)
	}
	paths, err := leaf.Verify(x509.VerifyOptions{
		Roots:         roots,
		Intermediates: poolOf(chain[1:]),
		CurrentTime:   at,
		KeyUsages:     []x509.ExtKeyUsage{usage},
	})
	// x509 cannot ask for the usages of documents, so it takes any and they are checked here.
	if err == nil && usage == x509.ExtKeyUsageAny {
		refusal := checkIssuers(paths[0])
		paths = slices.DeleteFunc(paths, func(path []*x509.Certificate) bool { return checkIssuers(path) != nil })
		if len(paths) == 0 {
			return fmt.Sprintf("the certificate of %q cannot be trusted: %v", name, refusal), refusal
		}
	}
	var invalid x509.CertificateInvalidError
	switch {
	case isOutOfDate(err) && errors.As(err, &invalid):
		return fmt.Sprintf("the certificate of %q was not valid at %s: it runs from %s to %s",
			Name(invalid.Cert), formatTime(at),
			formatTime(invalid.Cert.NotBefore), formatTime(invalid.Cert.NotAfter)), err
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Sprintf("%q is not a trusted certificate and was not issued under one; its fingerprint is %s",
			name, Fingerprint(leaf)), err
	case err != nil:
		return fmt.Sprintf("the certificate of %q cannot be trusted: %q", name, err.Error()), err
	case isOwn:
		return fmt.Sprintf("%q is your own identity", name), nil
	case isListed:
		return fmt.Sprintf("%q is one of the trusted certificates", name), nil
	}
	root := paths[0][len(paths[0])-1]
	return fmt.Sprintf("%q was issued under the trusted certificate %q", name, Name(root)), nil
}

func isOutOfDate(err error) bool {
	var invalid x509.CertificateInvalidError
	return errors.As(err, &invalid) && invalid.Reason == x509.Expired
}

// poolOf never returns nil, which x509 would take to mean the system's roots.
func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

func latestStart(chain []*x509.Certificate) (latest time.Time) {
	for _, cert := range chain {
		if cert.NotBefore.After(latest) {
			latest = cert.NotBefore
		}
	}
	return latest
}
