package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

const (
	minutesPerBar = 4
	maxHourBars   = 25
	mainCauses    = 4
	// messageRoom is what a message must be left, or its history goes on a line of its own.
	messageRoom = 32
)

// A layout makes the tables of a ranking.
type layout struct {
	redislog.Ranking
	origins map[string]int // how many each name has
	narrow  bool           // the sparkline and the trend go under their message
}

func (c *console) printRanking(r redislog.Ranking) {
	l := layout{Ranking: r, origins: show.CountOrigins(r.Messages)}
	span := moment(cmp.Or(r.Since, r.Hour), r.Now) + " to " + moment(r.Now, cmp.Or(r.Since, r.Hour)) + r.Now.Local().Format(" MST")
	if hour := r.Since.Truncate(time.Hour); r.Since.IsZero() {
		span += ", and the hour before"
	} else if hour.Before(r.Since) && len(l.origins) > 0 {
		span += ", with causes from " + moment(hour, r.Now)
	}
	if len(r.Messages) == 0 {
		c.println(term.Bold, "Nothing logged from "+span)
	} else {
		l.narrow = !c.screen.Fits(l.current(), messageRoom)
		c.printTitled("From "+span, l.current(), r.More)
	}
	if len(r.Stale) > 0 {
		fmt.Fprintln(c.out)
		c.printTitled("Not current: the last counts of what has gone quiet", l.stale(), r.MoreStale)
	}
}

func (c *console) printTitled(title string, table term.Table, more int) {
	c.println(term.Bold, title)
	c.screen.Print(c.out, table)
	if more > 0 {
		c.println(term.Dim, fmt.Sprintf("and %d more (see -n, --level and --name)", more))
	}
}

// byHour reports whether the ranking goes back too far for minutes to show it.
func (l layout) byHour() bool { return !l.Since.IsZero() && l.Now.Sub(l.Since) > 2*time.Hour }

func (l layout) current() term.Table {
	counts, history := header(">COUNT", ">PREV"), header("LAST HOUR", "TREND")
	if !l.Since.IsZero() {
		counts = header(">COUNT")
	}
	if l.byHour() {
		history = header("BY HOUR", "TREND")
	}
	if l.narrow {
		history = nil
	}
	table := term.Table{slices.Concat(counts, history, header("LEVEL", "NAME", "MESSAGE"))}
	for _, m := range l.Messages {
		spark, trend := term.Cell{Text: l.spark(m), Style: styleOf(m.Severity)}, l.trend(m)
		row := []term.Cell{countCell(m), previousCell(m)}[:len(counts)]
		var under []term.Cell
		if !l.narrow {
			row = append(row, spark, trend)
		} else if spark.Text != "" {
			spark.Note, spark.NoteStyle = trend.Text, trend.Style
			under = append(under, spark)
		} else if trend.Text != "" {
			under = append(under, trend)
		}
		if l.byHour() && len(m.Hours) > 0 {
			under = append(under, term.Cell{Text: l.hours(m), Style: term.Dim})
		}
		table = appendUnder(append(table, append(row, messageCells(m)...)), len(counts), append(under, l.causes(m)...))
	}
	return table
}

func (l layout) stale() term.Table {
	table := term.Table{header(">COUNT", "HOUR", "LEVEL", "NAME", "MESSAGE")}
	for _, m := range l.Stale {
		hour := "unknown"
		if !m.Hour.IsZero() {
			hour = m.Hour.Local().Format("2006-01-02 15:04") + " (" + show.Age(m.Hour, l.Now) + ")"
		}
		table = appendUnder(append(table, append([]term.Cell{countCell(m), {Text: hour}}, messageCells(m)...)), 1, l.causes(m))
	}
	return table
}

// appendUnder adds a row for each cell, indented by so many columns.
func appendUnder(table term.Table, indent int, cells []term.Cell) term.Table {
	for _, cell := range cells {
		table = append(table, append(make([]term.Cell, indent), cell))
	}
	return table
}

func countCell(m redislog.Message) term.Cell {
	return term.Cell{Text: count(m.Count, m.LowerBound), Right: true}
}

func previousCell(m redislog.Message) term.Cell {
	cell := term.Cell{Text: "-", Style: term.Dim, Right: true}
	if m.HasPrevious {
		cell.Text = count(m.Previous, m.PreviousLowerBound)
	}
	return cell
}

func messageCells(m redislog.Message) []term.Cell {
	text := term.Cell{Text: show.Message(m.Text), Style: term.Bold}
	if m.Variants > 1 {
		text.Note, text.NoteStyle = fmt.Sprintf("(%d variants)", m.Variants), term.Dim
	}
	return []term.Cell{{Text: m.Severity, Style: styleOf(m.Severity)}, {Text: m.Name}, text}
}

func (l layout) trend(m redislog.Message) term.Cell {
	cell := term.Cell{Text: show.Trend(m, l.Now, func(t time.Time) string { return moment(t, l.Now) }), Style: term.Dim}
	switch trend := show.TrendOf(m); {
	case m.New:
		cell.Style = term.Novelty
	case trend == redislog.TrendRising:
		cell.Style = term.Alarm
	case trend == redislog.TrendFalling:
		cell.Style = term.Green
	}
	return cell
}

// spark draws m's minutes, or its hours since the start of the ranking, against their own peak.
func (l layout) spark(m redislog.Message) string {
	counts, perBar := show.Minutes(m), minutesPerBar
	if l.byHour() {
		counts = show.Hours(m, l.Since, l.Now)
		perBar = (len(counts) + maxHourBars - 1) / maxHourBars
	}
	glyphs := []rune("·▁▂▃▄▅▆▇█")
	var spark []rune
	for _, height := range show.Spark(counts, perBar, len(glyphs)-1) {
		spark = append(spark, glyphs[height])
	}
	return string(spark)
}

// hours spells when m came, as in "most at 04:00 (500); came 04:00–05:00, 13:00–now".
func (l layout) hours(m redislog.Message) string {
	var spans []string
	start := m.Hours[0].Hour
	for i, h := range m.Hours {
		end := h.Hour.Add(time.Hour)
		if i+1 < len(m.Hours) && m.Hours[i+1].Hour.Equal(end) {
			continue
		}
		until := "now"
		if end.Before(l.Now) {
			until = moment(end, start)
		}
		if spans = append(spans, moment(start, l.Now)+"–"+until); i+1 < len(m.Hours) {
			start = m.Hours[i+1].Hour
		}
	}
	text := "came " + strings.Join(spans, ", ")
	byCount := func(a, b redislog.HourCount) int { return cmp.Compare(a.Count, b.Count) }
	peak, median := slices.MaxFunc(m.Hours, byCount), slices.SortedFunc(slices.Values(m.Hours), byCount)[(len(m.Hours)-1)/2]
	// Earlier hours keep fewer variants of a pattern, so its peak would always seem recent.
	if peak.Count < 2*median.Count || m.LowerBound && m.Variants > 1 {
		return text
	}
	return fmt.Sprintf("most at %s (%d); %s", moment(peak.Hour, l.Now), peak.Count, text)
}

// causes returns the lines of m's main causes and of their examples.
func (l layout) causes(m redislog.Message) (cells []term.Cell) {
	causes := show.MainCauses(m, l.origins[m.Name], mainCauses)
	if len(causes) == 0 && m.Example != nil {
		return []term.Cell{l.example("└ ", m.Example)}
	}
	digits := 0
	for _, c := range causes {
		digits = max(digits, len(count(c.Count, false)))
	}
	for i, c := range causes {
		branch, trunk := "├", "│"
		if i == len(causes)-1 {
			branch, trunk = "└", " "
		}
		cell := term.Cell{Text: fmt.Sprintf("%s %*d  %s", branch, digits, c.Count, c.Label), KeepEnd: true, Note: c.Where, NoteStyle: term.Dim}
		if c.Local {
			cell.NoteStyle = term.Alarm
		}
		if cells = append(cells, cell); c.Example != nil {
			cells = append(cells, l.example(trunk+strings.Repeat(" ", digits+3), c.Example))
		}
	}
	return cells
}

func (l layout) example(indent string, line *redislog.Line) term.Cell {
	at := clock(line.Time, otherDay(line.Time, l.Now))
	return term.Cell{Text: indent + at + " " + line.Message + string(show.AppendPairs(nil, line.Attrs...)), Style: term.Dim, Whole: true}
}
