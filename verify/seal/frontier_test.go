package seal

import (
	"bytes"
	"fmt"
	"io"
	"testing"
)

func TestAnEndIsTakenOnceThroughEveryIndex(t *testing.T) {
	end := func(i int) endTag { return endTagOf(fmt.Append(nil, i)) }
	const count = mostChanges + 1
	var ends []endTag
	for i := range count {
		ends = append(ends, end(i))
	}
	frontier := Frontier{Opened: joinEnds(ends)}
	if !frontier.NeedsIndex() {
		t.Error("so many ends need an index")
	}
	var index []byte
	for round := range 3 {
		var next bytes.Buffer
		if err := frontier.WriteIndex(&next, bytes.NewReader(index)); err != nil {
			t.Fatal(err)
		}
		index = next.Bytes()
		advance := frontier.Advance(io.NewSectionReader(bytes.NewReader(index), 0, int64(len(index))))
		// Each round finds what the one before has left or opened, and nothing else.
		for i := range count + 3 {
			if i%3 > round {
				continue
			}
			first, _ := advance.take(end(i))
			second, err := advance.take(end(i))
			if open := i%3 == round && i < count; first != open || second || err != nil {
				t.Fatalf("round %d, end %d: %v, %v, %v", round, i, first, second, err)
			}
		}
		if opened, _ := advance.take(end(-round)); round > 0 && !opened {
			t.Errorf("round %d lacks the end that was opened before it", round)
		}
		advance.hashes = []endTag{end(-round - 1)}
		frontier = advance.Frontier("")
	}
}
