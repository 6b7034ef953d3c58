package report_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"log"
	"time"

	"ledgerproof/report"
	"ledgerproof/verify"
	"ledgerproof/verify/ledger"
)

func Example() {
	var options verify.Options
	draft := report.Start(report.Settings{Engagement: report.Engagement{Addressee: "Audit committee"}}, &options)
	result, err := verify.Files(options, "../testdata/samples/meshflow.db")
	if err != nil {
		log.Fatal(err)
	}
	r := draft.Finish(result, time.Now())
	files, err := r.Sign(selfSigned())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, %d records, %s\n", r.Verdict, result.Records, files.PDF[:4])
	// Output: verified, 20 records, %PDF
}

// selfSigned stands in for a firm's identity: any crypto.Signer with its chain.
func selfSigned() ledger.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		log.Fatal(err)
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Audit team"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		log.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		log.Fatal(err)
	}
	return ledger.Signer{Key: key, Chain: []*x509.Certificate{certificate}}
}
