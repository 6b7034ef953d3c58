package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"ledgerproof/internal/ask"
	"ledgerproof/internal/sign"
	"ledgerproof/report"
	"ledgerproof/verify"
)

var sample = VerifyRequest{Ledgers: []string{"../../testdata/samples/meshflow.db"}}

func newSigner(t *testing.T) Signer {
	path := filepath.Join(t.TempDir(), "key.pem")
	if _, err := NewKey(NewKeyRequest{Type: sign.P256, Output: Output{Path: path}}); err != nil {
		t.Fatal(err)
	}
	return Signer{Identity: Identity{Key: path}}
}

func TestASealIsTrustedOnlyThroughTheRequest(t *testing.T) {
	signer := newSigner(t)
	t.Setenv("LEDGERPROOF_KEY", signer.Key) // only the command line reads it
	out := Output{Path: filepath.Join(t.TempDir(), "seal")}
	sealed, err := Seal(t.Context(), SealRequest{VerifyRequest: sample, Output: out, Signer: signer})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		checking Checking
		want     verify.Verdict
	}{
		"by nobody":       {Checking{}, verify.Inconclusive},
		"by a stranger":   {Checking{Trust: Trust{Named: newSigner(t).Identity}}, verify.Inconclusive},
		"as one's own":    {Checking{Trust: Trust{Own: []Identity{{Key: "lost"}, signer.Identity}}}, verify.Verified},
		"by certificate":  {Checking{Trust: Trust{Signers: []string{signer.Key}}}, verify.Verified},
		"as an authority": {Checking{Trust: Trust{Authorities: []string{signer.Key}}}, verify.Inconclusive},
		"by fingerprint":  {Checking{ExpectSeal: sealed.Fingerprint}, verify.Verified},
	} {
		signed, err := Check(t.Context(), CheckRequest{File: out.Path, VerifyRequest: VerifyRequest{Ledgers: sample.Ledgers, Checking: c.checking}})
		if err != nil || signed.Verdict != c.want {
			t.Errorf("checked %s: got %+v, %v", name, signed, err)
		}
		c.checking.Seal = out.Path
		result, err := Verify(t.Context(), VerifyRequest{Ledgers: sample.Ledgers, Checking: c.checking})
		if err != nil || result.Verdict != c.want {
			t.Errorf("verified %s: got %+v, %v", name, result, err)
		}
	}
}

func TestAnErrorNamesTheOptionThatItIsAbout(t *testing.T) {
	for want, checking := range map[ask.Option]Checking{
		ask.Key:         {KeyFiles: []string{"lost"}},
		ask.AnchorKey:   {AnchorKeyFile: "lost"},
		ask.Schema:      {Schema: "lost"},
		ask.Recipe:      {Recipe: "lost", Writer: "meshflow"},
		ask.Seal:        {ExpectSeal: "00"},
		ask.Attestation: {Trust: Trust{Attesters: []string{"lost"}}},
		ask.Signer:      {Seal: "lost", Trust: Trust{Signers: []string{"lost"}}},
	} {
		_, err := Verify(t.Context(), VerifyRequest{Ledgers: sample.Ledgers, Checking: checking})
		if got, _ := ask.In(err); got != want {
			t.Errorf("%s: got %q in %v", want, got, err)
		}
	}
}

func TestAStoppedJobWritesNothing(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	signer, dir := newSigner(t), t.TempDir()
	out := Output{Path: filepath.Join(dir, "out")}
	_, verifyErr := Verify(ctx, sample)
	_, sealErr := Seal(ctx, SealRequest{VerifyRequest: sample, Output: out, Signer: signer})
	_, reportErr := Report(ctx, ReportRequest{VerifyRequest: sample, Output: out, Signer: signer,
		Program: func() report.Program { return report.Program{} }})
	for _, err := range []error{verifyErr, sealErr, reportErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left", left)
	}
}
