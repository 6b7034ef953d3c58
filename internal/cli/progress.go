package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"ledgerproof/internal/words"
)

// progress is the terminal's one bar. Whatever is printed next erases it.
var progress progressBar

type progressBar struct {
	next  time.Time
	drawn bool
}

// start returns what draws the bar once a check runs long, or nil if there is no terminal.
func (p *progressBar) start() func(records int, share float64) {
	if !takesEscapes(os.Stderr) {
		return nil
	}
	p.next = time.Now().Add(300 * time.Millisecond)
	return p.draw
}

func (p *progressBar) draw(records int, share float64) {
	const cells = 30
	now := time.Now()
	if now.Before(p.next) {
		return
	}
	p.next = now.Add(100 * time.Millisecond)
	p.drawn = true
	bar := strings.Repeat("#", int(share*cells))
	fmt.Fprintf(os.Stderr, "\r[%-*s] %3.0f%%  %s\x1b[K", cells, bar, 100*share, words.Plural(records, "record"))
}

func (p *progressBar) erase() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.drawn = false
	}
}

// afterProgress erases the bar before each write.
type afterProgress struct{ io.Writer }

func (w afterProgress) Write(p []byte) (int, error) {
	progress.erase()
	return w.Writer.Write(p)
}
