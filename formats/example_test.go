package formats_test

import (
	"fmt"
	"strings"

	"ledgerproof/formats"
)

func ExampleOpen() {
	export := strings.NewReader("Audit log\nseq;data\n1;first\n2;second\n")
	file, err := formats.Open("-", formats.Options{Stdin: export})
	if err != nil {
		panic(err)
	}
	defer func() { _ = file.Close() }()
	for table, err := range file.Tables() {
		if err == nil {
			err = table.Each(func(_ int, record *formats.Record) error {
				fmt.Printf("%s, line %d: %s\n", table.Container, record.Line, record.Get("data").Text)
				return nil
			})
		}
		if err != nil {
			panic(err)
		}
	}
	// Output:
	// csv, line 3: first
	// csv, line 4: second
}
