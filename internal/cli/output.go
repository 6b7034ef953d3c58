package cli

import (
	"github.com/urfave/cli/v2"

	"ledgerproof/internal/app"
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

// outputOf reads outputFlags. Its Path is empty without --out.
func outputOf(c *cli.Context) app.Output {
	return app.Output{Path: c.String("out"), Replace: c.Bool("force"), Inputs: inputPaths(c)}
}

// requiredOutput is outputOf for a command that must have --out.
func requiredOutput(c *cli.Context) (app.Output, error) {
	_, err := required(c, "out")
	return outputOf(c), err
}

// printOrSave writes to --out, or else to standard output.
func (s *session) printOrSave(c *cli.Context, content []byte) error {
	if c.IsSet("out") {
		return outputOf(c).Save(content)
	}
	_, err := s.out.Write(content)
	return err
}
