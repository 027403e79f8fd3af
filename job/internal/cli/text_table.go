package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// textTable lines up its rows when it is flushed, which also reports any failed write.
type textTable struct{ *tabwriter.Writer }

func newTable(w io.Writer) textTable { return textTable{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t textTable) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.Map(printable, cell)
	}
	_, _ = fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// printable keeps a server's message from breaking a row or steering the terminal.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
