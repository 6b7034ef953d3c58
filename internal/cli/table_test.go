package cli

import (
	"bufio"
	"strings"
	"testing"
)

func TestATableFitsItsRoomAndLosesNoColumn(t *testing.T) {
	for room, want := range map[int]string{
		80: "NAME                   N  NOTE\n日本語のとても長い名   1  a\\x1b[2Jb\nshort                 22\n",
		24: "NAME        N  NOTE\n日本語の…   1  a\\x1b[2Jb\nshort      22\n",
		16: "NAME           N\n日本語のと…    1\n    note a\\x1b[…\nshort         22\n",
	} {
		var out strings.Builder
		s := &session{out: bufio.NewWriter(&out)}
		table := s.newTable(column{title: "NAME", least: 6}, column{title: "N", right: true}, column{title: "NOTE", spare: 1})
		table.room = room
		if table.add("日本語のとても長い名", "1", "a\x1b[2Jb") != nil || table.add("short", "22", "") != nil {
			t.Fatal("a row could not be added")
		}
		if table.end(); s.out.Flush() != nil || out.String() != want {
			t.Errorf("in %d columns:\n%s\nwant:\n%s", room, out.String(), want)
		}
	}
}

func TestExcerptsShowWhereLongTextsDiffer(t *testing.T) {
	same := strings.Repeat("é", 1000)
	if a, b := excerpts(same+"old"+same, same+"new"+same); !strings.Contains(a, "old") || !strings.Contains(b, "new") || displayWidth(a) > 200 {
		t.Errorf("got %q and %q", a, b)
	}
}
