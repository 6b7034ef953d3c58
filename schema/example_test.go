package schema_test

import (
	"fmt"

	"ledgerproof/formats"
	"ledgerproof/schema"
)

func ExampleCompile() {
	rules, err := schema.Compile([]byte(`{"properties": {"cost": {"maximum": 10}}}`))
	if err != nil {
		panic(err)
	}
	record, err := new(formats.Parser).Parse([]byte(`{"cost": 12.5}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(rules.Validate(&record))
	// Output: [{cost "maximum"}]
}
