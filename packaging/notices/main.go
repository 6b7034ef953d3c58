// Command notices writes the licences of all that is linked into ledgerproof,
// for any released platform. Run it in the module's root: notices FILE
package main

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_.].*)?$`)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: notices FILE")
	}
	text, err := notices(".")
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		log.Fatal("notices: ", err)
	}
}

// component is a module, or Go itself.
type component struct {
	root string
	// folders are those of its linked packages and all above them, any of which may hold a licence.
	folders map[string]bool
}

func notices(root string) ([]byte, error) {
	components, err := linked(root)
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString("ledgerproof is linked with the software and fonts below, " +
		"each under its own terms.\n")
	for _, name := range slices.Sorted(maps.Keys(components)) {
		if err := components[name].write(text, name); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

func linked(root string) (map[string]component, error) {
	goroot, err := goCommand(root, "", "env", "GOROOT", "GOVERSION")
	if err != nil {
		return nil, err
	}
	components := map[string]component{"Go " + goroot[1]: {goroot[0], map[string]bool{goroot[0]: true}}}
	platforms := []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64",
		"windows/amd64", "windows/arm64"}
	for _, platform := range platforms {
		lines, err := goCommand(root, platform, "list", "-deps", "-f",
			"{{if and .Module (not .Module.Main)}}"+
				"{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}", ".")
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			parts := strings.Split(line, "\t")
			name, top := parts[0], parts[1]
			if components[name].folders == nil {
				components[name] = component{top, map[string]bool{}}
			}
			for folder := parts[2]; len(folder) >= len(top); folder = filepath.Dir(folder) {
				components[name].folders[folder] = true
			}
		}
	}
	return components, nil
}

func goCommand(dir, platform string, args ...string) (lines []string, err error) {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = dir, os.Stderr
	if system, architecture, cross := strings.Cut(platform, "/"); cross {
		command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	}
	output, err := command.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' || r == '\r' }), err
}

// write fails without a licence, so that no release ships code on unknown terms.
func (c component) write(text *bytes.Buffer, name string) error {
	before := text.Len()
	for _, folder := range slices.Sorted(maps.Keys(c.folders)) {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			content, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			rule := strings.Repeat("=", 78)
			fmt.Fprintf(text, "\n%s\n%s: %s\n%s\n\n%s\n",
				rule, name, filepath.ToSlash(path[len(c.root)+1:]), rule, bytes.TrimSpace(content))
		}
	}
	if text.Len() == before {
		return fmt.Errorf("%s has no licence file", name)
	}
	return nil
}
