package cli

import (
	"cmp"
	"runtime/debug"
)

// A release sets these with the linker's -X.
var release, commit string

// version is what --version prints and what reports state.
func version() string {
	name, revision := cmp.Or(release, "development"), commit
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" && revision == "" {
				revision = setting.Value
			}
		}
	}
	return name + " (commit " + cmp.Or(revision, "unknown") + ")"
}
