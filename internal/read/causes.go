package read

import (
	"cmp"
	"slices"

	"github.com/redislog/redislog/internal/details"
)

// A Cause is how many of a row's records had one cause.
type Cause struct {
	Text    string
	Count   int64
	Origins []Origin
	Example string
}

// An Origin is how many of a cause's records came from one origin.
type Origin struct {
	Name  string
	Count int64
}

// addCauses accounts for every record of the hours that the row counts, unless the
// stream has no causes: it is below Warn, or its writers keep no details.
func (r *Row) addCauses() {
	periods := slices.Concat(r.current, r.previous)
	if !slices.ContainsFunc(r.periods, func(p *period) bool { return len(p.details.Causes) > 0 }) {
		return
	}
	type combination struct{ cause, origin string }
	counts, examples := make(map[combination]int64), make(map[string]string)
	for _, p := range periods {
		for _, m := range r.messages {
			rest := p.count(m)
			for _, c := range p.causesOf(m) {
				n := int64(p.details.Causes[c].Count)
				counts[combination{c.Text, c.Origin}] += n
				rest -= n
				if examples[c.Text] == "" {
					examples[c.Text] = r.summary.Example(m.id, c.Text)
				}
			}
			unknown := rest
			if len(p.details.Causes) > 0 {
				// What the details counted and then pruned is "other". What they never saw is unknown.
				unknown = min(rest, p.count(m)-int64(p.detailsOf(m).Count), p.total()-int64(p.details.Total))
			}
			r.OtherCauses += max(rest-unknown, 0)
			r.UnknownCauses += max(unknown, 0)
		}
	}

	positions := make(map[string]int)
	for c, n := range counts {
		i, ok := positions[c.cause]
		if !ok {
			i, positions[c.cause] = len(r.Causes), len(r.Causes)
			r.Causes = append(r.Causes, Cause{Text: c.cause, Example: examples[c.cause]})
		}
		r.Causes[i].Count += n
		r.Causes[i].Origins = append(r.Causes[i].Origins, Origin{c.origin, n})
	}
	slices.SortFunc(r.Causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Text, b.Text)) })
	for _, c := range r.Causes {
		slices.SortFunc(c.Origins, func(a, b Origin) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
		r.Example = cmp.Or(r.Example, c.Example)
	}
}

func (p *period) causesOf(m *message) []details.Cause {
	if p.causes == nil {
		p.causes = make(map[int64][]details.Cause)
		for c := range p.details.Causes {
			p.causes[c.Message] = append(p.causes[c.Message], c)
		}
	}
	return p.causes[m.id]
}
