package cli

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

//go:embed completion.tmpl
var completionTemplates string

// completionMenu is the words that may follow some commands.
type completionMenu struct {
	// After is the commands typed so far, joined by spaces.
	After    string
	Commands []string
	Flags    []string
}

func completionCommand(s *session) *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a script that completes commands and flags in a shell",
		ArgsUsage:   "bash|zsh|fish|powershell",
		Description: "For this session of bash: source <(ledgerproof completion bash)",
		Action: func(c *cli.Context) error {
			shell, err := oneOperand(c, "shell")
			if err != nil {
				return err
			}
			// urfave/cli's own scripts run the program at each Tab, with the words typed so far.
			functions := template.FuncMap{"join": strings.Join}
			scripts := template.Must(template.New("").Funcs(functions).Parse(completionTemplates))
			if shell == "" || scripts.Lookup(shell) == nil {
				return fmt.Errorf("there is no completion for %q; the shells are bash, zsh, fish and powershell", shell)
			}
			return scripts.ExecuteTemplate(s.out, shell, completionMenus("", commands(s), []cli.Flag{cli.VersionFlag}))
		},
	}
}

// completionMenus lists the deepest menus first, so that the first match is the best.
func completionMenus(after string, subcommands []*cli.Command, flags []cli.Flag) (menus []completionMenu) {
	own := completionMenu{After: after, Flags: []string{"--help"}}
	for _, flag := range flags {
		own.Flags = append(own.Flags, "--"+flag.Names()[0])
	}
	for _, command := range subcommands {
		if !command.Hidden {
			own.Commands = append(own.Commands, command.Name)
			typed := strings.TrimSpace(after + " " + command.Name)
			menus = append(menus, completionMenus(typed, command.Subcommands, command.Flags)...)
		}
	}
	return append(menus, own)
}
