package app

import (
	"os"
	"testing"
)

func write(t *testing.T, name, content string) {
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSecretsAsEditorsSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, stored := range []string{
		"pw", "pw\r\n", "\uFEFFpw\n", "\xff\xfep\x00w\x00\r\x00\n\x00", "\xfe\xff\x00p\x00w",
	} {
		write(t, "secret", stored)
		password, _ := ReadPassword("secret")
		keys, err := readKey("secret")
		if err != nil || password != "pw" || string(keys[0]) != "pw" {
			t.Errorf("%q: got %q, %q and %v", stored, password, keys, err)
		}
	}
	const random = "\xff\xfe\x91\x07\xc3\x5a"
	write(t, "secret", random)
	if keys, err := readKey("secret"); err != nil || string(keys[0]) != random {
		t.Errorf("a key of bytes became %q: %v", keys, err)
	}
}
