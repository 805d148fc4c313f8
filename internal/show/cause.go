package show

import (
	"fmt"
	"strings"

	"github.com/redislog/redislog"
)

const (
	// fewOrigins is the most that are named, and mostOf the share of a cause that they must have.
	fewOrigins = 3
	mostOf     = 0.9
)

// A Cause is one of those shown under a message.
type Cause struct {
	redislog.Cause        // its Text is as stored, for [CauseTerm]
	Label          string // Text, or words that stand for what has none
	Where          string // "on web-3", "95% on web-3", "on 12 origins", or nothing
	Local          bool   // it sits on few origins, and the name has others
}

// CountOrigins returns how many origins each name is seen to have in messages.
func CountOrigins(messages []redislog.Message) map[string]int {
	seen, counts := make(map[[2]string]bool), make(map[string]int)
	for _, m := range messages {
		for _, c := range m.Causes {
			for _, o := range c.Origins {
				if pair := [2]string{m.Name, o.Name}; !seen[pair] {
					seen[pair] = true
					counts[m.Name]++
				}
			}
		}
	}
	return counts
}

// MainCauses returns the n commonest causes of m, whose name has so many origins, and
// then one row for the rest and one for the unknown. Up to n more are listed if
// they are local, since the one broken replica is seldom the commonest cause. It
// returns nothing if all it could say is that no cause is known.
func MainCauses(m redislog.Message, origins, n int) []Cause {
	var main []Cause
	other := m.OtherCauses
	for _, c := range m.Causes {
		shown := Cause{Cause: c, Label: c.Text}
		if c.Text == "" {
			shown.Label = "(no cause logged)"
		}
		shown.Where, shown.Local = where(c, origins)
		if len(main) < n || shown.Local && len(main) < 2*n {
			main = append(main, shown)
		} else {
			other += c.Count
		}
	}
	if len(main) == 0 || len(m.Causes) == 1 && main[0].Text == "" && !main[0].Local {
		return nil
	}
	if other > 0 {
		main = append(main, Cause{Cause: redislog.Cause{Count: other}, Label: "(other causes)"})
	}
	if m.UnknownCauses > 0 {
		main = append(main, Cause{Cause: redislog.Cause{Count: m.UnknownCauses}, Label: "(unknown)"})
	}
	return main
}

// where names the origins that have most of c, if they are few.
func where(c redislog.Cause, origins int) (text string, local bool) {
	var names []string
	var sum int64
	for _, o := range c.Origins[:min(len(c.Origins), fewOrigins)] {
		names, sum = append(names, o.Name), sum+o.Count
		if float64(sum) < mostOf*float64(c.Count) {
			continue
		}
		if len(names) > (origins+1)/2 && len(names) > 1 {
			break
		}
		if text = "on " + strings.Join(names, ", "); sum < c.Count {
			text = fmt.Sprintf("%d%% %s", 100*sum/c.Count, text)
		}
		// A few records cannot be on many origins, whatever their cause.
		return text, 2*len(names) <= origins && c.Count > fewOrigins*int64(len(names))
	}
	if len(c.Origins) < 2 {
		return "", false
	}
	return fmt.Sprintf("on %d origins", len(c.Origins)), false
}
