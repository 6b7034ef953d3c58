package anonymize_test

import (
	"fmt"
	"log"
	"os"

	"ledgerproof/anonymize"
)

func ExampleCopy() {
	subjects, err := anonymize.NewSubjects("Ilsabet Crumhollow", "ilsabet.crumhollow@example.com")
	if err != nil {
		log.Fatal(err)
	}
	out, err := os.CreateTemp("", "erased-*.db")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _, _ = out.Close(), os.Remove(out.Name()) }()

	a, err := anonymize.Copy("../testdata/samples/meshflow.db", out, anonymize.Plan{}, anonymize.Options{Subjects: subjects})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d of %d records redacted, and the copy is %s\n", a.Verdict, a.Changes.Redacted, a.Records, a.After.Verdict)
	// Output: upheld: 7 of 20 records redacted, and the copy is verified
}

func ExampleAttest() {
	subjects, err := anonymize.ReadSubjects("../testdata/erasure/subjects.txt")
	if err != nil {
		log.Fatal(err)
	}
	a, err := anonymize.Attest("../testdata/erasure/checkpoint-before.db", "../testdata/erasure/checkpoint-after.db", anonymize.Options{Subjects: subjects})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(a.Verdict)
	fmt.Println(a.Findings[0].Message)
	// Output:
	// refuted
	// Identifiers 1, 2 are in data in row 1 of the table workflow_checkpoints.
}
