package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"ledgerproof/formats"
	"ledgerproof/internal/scratch"
	"ledgerproof/verify"
)

// inputPaths lists every file that the command may read, which no output may replace.
func inputPaths(c *cli.Context) []string {
	named := c.Args().Slice()
	for _, flag := range c.Command.Flags {
		switch f := flag.(type) {
		case *cli.StringFlag:
			if f.TakesFile {
				named = append(named, c.String(f.Name))
			}
		case *cli.StringSliceFlag:
			if f.TakesFile {
				named = append(named, c.StringSlice(f.Name)...)
			}
		}
	}
	paths := ownIdentityPaths()
	for _, name := range named {
		files, _ := new(verify.Options).Expand(name) // the check reports what is wrong with a folder
		for _, file := range files {
			paths = append(paths, file.Name())
		}
	}
	return paths
}

// checkPlainName is for outputs other than a copy of a ledger, which are never compressed.
func checkPlainName(path string) error {
	if formats.NamedGzip(path) {
		return fmt.Errorf("%s would not be compressed, so its name cannot end in .gz; choose another name", path)
	}
	return nil
}

func checkPlainOutput(c *cli.Context, path string) error {
	if err := checkPlainName(path); err != nil {
		return err
	}
	return scratch.CheckOutput(path, c.Bool("force"), inputPaths(c)...)
}

// printOrSave writes to --out, or else to standard output.
func (s *session) printOrSave(c *cli.Context, content []byte) error {
	if !c.IsSet("out") {
		_, err := s.out.Write(content)
		return err
	}
	if err := checkPlainName(c.String("out")); err != nil {
		return err
	}
	return publishFiles(map[string][]byte{c.String("out"): content}, c.Bool("force"), inputPaths(c))
}

// publishFiles writes contents by path, so that all appear or none.
func publishFiles(contents map[string][]byte, force bool, inputs []string) error {
	var outputs []*scratch.Output
	for path, content := range contents {
		output, err := scratch.NewOutput(path, force, inputs...)
		if err != nil {
			return err
		}
		defer output.Discard()
		if _, err := output.Write(content); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		outputs = append(outputs, output)
	}
	return scratch.Publish(outputs...)
}
