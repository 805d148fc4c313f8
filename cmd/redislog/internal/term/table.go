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
}

// A Table is rows of cells. The first row has every column. A shorter one ends in
// a cell that runs on over the columns it lacks.
type Table [][]Cell

// Print writes the rows in aligned columns, with the last cut to fit the screen.
func (s Screen) Print(w io.Writer, table Table) {
	if len(table) == 0 {
		return
	}
	widths := make([]int, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			if len(row) == len(widths) {
				widths[i] = max(widths[i], Width(show.Text(cell.Text)))
			}
		}
	}
	for _, row := range table {
		var line strings.Builder
		room := s.Columns
		for i, cell := range row {
			text := show.Text(cell.Text)
			padding := strings.Repeat(" ", max(widths[i]-Width(text), 0))
			if i == len(row)-1 && s.Columns > 0 && !cell.Whole {
				text = cut(text, max(room, leastRoom))
			}
			if text = s.Paint(cell.Style, text); cell.Right {
				line.WriteString(padding + text + gap)
			} else {
				line.WriteString(text + padding + gap)
			}
			room -= widths[i] + len(gap)
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}
