package recipe

import (
	"embed"
	"sync"

	"github.com/go-json-experiment/json"
)

//go:embed builtin/*.json
var builtinFiles embed.FS

// Builtin lists the built-in recipes by name.
var Builtin = sync.OnceValue(func() (writers []*Writer) {
	// The tests check these files against the schema, which spares each run that time.
	files, _ := builtinFiles.ReadDir("builtin")
	for _, file := range files {
		text, _ := builtinFiles.ReadFile("builtin/" + file.Name())
		r := new(Recipe)
		if err := json.Unmarshal(text, r); err != nil {
			panic(err)
		}
		writers = append(writers, newWriter(r))
	}
	return writers
})
