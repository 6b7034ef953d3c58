package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// ownFlags are those that urfave/cli answers itself.
var ownFlags = []string{"--help", "-h", "--version", "-v", "--generate-bash-completion"}

// mend makes urfave/cli behave as users expect, and returns the arguments with
// the flags moved before the file names, which is the only place it looks.
func mend(program *cli.App, args []string) ([]string, error) {
	program.HideHelpCommand = true
	program.DisableSliceFlagSeparator = true
	program.ExitErrHandler = func(*cli.Context, error) {}
	program.OnUsageError = usageError
	mendCommands(program.Commands)

	mended, rest := args[:1:1], args[1:]
	choices := program.Commands
	if len(rest) > 0 && rest[0] == "help" {
		rest = append(slices.Clone(rest[1:]), "--help")
	}
	var command *cli.Command
	for len(choices) > 0 {
		if len(rest) > 0 && slices.Contains(ownFlags, rest[0]) {
			return append(mended, rest[0]), nil
		}
		next, err := chooseCommand(choices, rest, mended)
		if err != nil {
			return nil, err
		}
		command = next
		choices = next.Subcommands
		mended = append(mended, rest[0])
		rest = rest[1:]
	}
	flags, operands, err := separate(command, rest)
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		return append(mended, "--help"), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; see `ledgerproof %s --help`", err, strings.Join(mended[1:], " "))
	}
	if runtime.GOOS == "windows" {
		operands = expandPatterns(operands)
	}
	return slices.Concat(mended, flags, []string{"--"}, operands), nil
}

// expandPatterns does what the shells of Windows leave to each program. A pattern that matches nothing stays.
func expandPatterns(operands []string) (expanded []string) {
	for _, operand := range operands {
		_, missing := os.Lstat(operand)
		// Only * and ? are wild there.
		matches, _ := filepath.Glob(strings.ReplaceAll(operand, "[", "[[]"))
		if missing == nil || len(matches) == 0 {
			matches = []string{operand}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

// The help would spell each repeatable flag twice, though its usage says that it may be repeated.
func init() {
	describe := cli.FlagStringer
	again := regexp.MustCompile(` \[ --.* \]\t`)
	cli.FlagStringer = func(f cli.Flag) string { return again.ReplaceAllString(describe(f), "\t") }
}

func mendCommands(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		command.OnUsageError = usageError
		mendCommands(command.Subcommands)
	}
}

func usageError(_ *cli.Context, err error, _ bool) error { return err }

func chooseCommand(choices []*cli.Command, rest, before []string) (*cli.Command, error) {
	var names []string
	for _, command := range choices {
		if len(rest) > 0 && command.HasName(rest[0]) {
			return command, nil
		}
		if !command.Hidden {
			names = append(names, command.Name)
		}
	}
	problem := "a command is missing"
	if len(rest) > 0 {
		problem = fmt.Sprintf("there is no command %q", rest[0])
	}
	return nil, fmt.Errorf("%s; the commands are %s; see `%s --help`", problem, strings.Join(names, ", "),
		strings.Join(append([]string{"ledgerproof"}, before[1:]...), " "))
}

// separate splits a command's arguments. A flag and its value become one argument.
func separate(command *cli.Command, args []string) (flags, operands []string, err error) {
	seen := map[cli.Flag]bool{}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return flags, append(operands, args[i+1:]...), err
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		at := slices.IndexFunc(command.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
		if at < 0 {
			flags = append(flags, arg)
			err = errors.Join(err, fmt.Errorf("there is no flag --%s", name))
			continue
		}
		flag := command.Flags[at]
		if _, isSwitch := flag.(*cli.BoolFlag); !isSwitch {
			if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
				i++
				value = args[i]
			}
			arg = "--" + name + "=" + value
			// An empty value is most often an unset shell variable, which must not switch a check off.
			if value == "" {
				err = errors.Join(err, fmt.Errorf("--%s needs a value", name))
			}
			if _, repeatable := flag.(*cli.StringSliceFlag); seen[flag] && !repeatable {
				err = errors.Join(err, fmt.Errorf("--%s is given twice", name))
			}
		}
		flags = append(flags, arg)
		seen[flag] = true
	}
	return flags, operands, err
}

// oneOperand returns the only file name that a command takes.
func oneOperand(c *cli.Context, what string) (string, error) {
	if c.NArg() != 1 {
		return "", fmt.Errorf("%s takes one %s, and %d were given; see `%s --help`",
			c.Command.Name, what, c.NArg(), c.Command.HelpName)
	}
	return c.Args().First(), nil
}

// required returns a flag's value. urfave/cli's own check would print the whole help first.
func required(c *cli.Context, flag string) (string, error) {
	if !c.IsSet(flag) {
		return "", fmt.Errorf("--%s is missing; see `%s --help`", flag, c.Command.HelpName)
	}
	return c.String(flag), nil
}
