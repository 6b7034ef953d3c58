// Package packaging holds what a release needs beyond the program, and the test that installs one.
package packaging
