package term

import (
	"fmt"
	"io"
	"strings"

	"github.com/redislog/redislog/internal/show"
)

const (
	gap = "  "
	// leastRoom is the least that a last cell is cut to, however narrow the screen.
	leastRoom = 20
)

// A Cell is any text: a table escapes it.
type Cell struct {
	Text  string
	Style Style
	Right bool // aligned to the right
	Whole bool // never cut
	// KeepEnd cuts the middle instead of the end, where a wrapped error has its root.
	KeepEnd   bool
	Note      string // follows the text of a row's last cell, and is never cut
	NoteStyle Style
}

// A Table is rows of cells. The first row has every column. A shorter one ends in
// a cell that runs on over the columns it lacks.
type Table [][]Cell

func (t Table) widths() []int {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		if len(row) == len(widths) {
			for i, cell := range row {
				widths[i] = max(widths[i], Width(show.Text(cell.Text)))
			}
		}
	}
	return widths
}

// Fits reports whether the screen leaves the last column its width, or at least enough columns.
func (s Screen) Fits(table Table, enough int) bool {
	widths := table.widths()
	needed := min(widths[len(widths)-1], enough)
	for _, width := range widths[:len(widths)-1] {
		needed += width + len(gap)
	}
	return s.Columns == 0 || needed <= s.Columns
}

// Print writes the rows in aligned columns, with the last cut to fit the screen.
func (s Screen) Print(w io.Writer, table Table) {
	if len(table) == 0 {
		return
	}
	widths := table.widths()
	for _, row := range table {
		var line strings.Builder
		room := s.Columns
		for i, cell := range row {
			text, note := show.Text(cell.Text), ""
			if cell.Note != "" {
				note = gap + show.Text(cell.Note)
			}
			padding := strings.Repeat(" ", max(widths[i]-Width(text), 0))
			if i == len(row)-1 && s.Columns > 0 && !cell.Whole {
				text = cut(text, max(room-Width(note), leastRoom), cell.KeepEnd)
			}
			if text = s.Paint(cell.Style, text) + s.Paint(cell.NoteStyle, note); cell.Right {
				line.WriteString(padding + text + gap)
			} else {
				line.WriteString(text + padding + gap)
			}
			room -= widths[i] + len(gap)
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}
