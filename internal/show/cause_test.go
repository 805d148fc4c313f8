package show

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redislog/redislog"
)

// causeOn returns a cause with the given counts, commonest first, on the origins a, b, c…
func causeOn(text string, counts ...int64) redislog.Cause {
	c := redislog.Cause{Text: text}
	for i, n := range counts {
		c.Count += n
		c.Origins = append(c.Origins, redislog.Origin{Name: string(rune('a' + i)), Count: n})
	}
	return c
}

func TestMainCauses(t *testing.T) {
	for want, m := range map[string]redislog.Message{
		"":                                    {Causes: []redislog.Cause{causeOn("", 9, 9, 9, 9)}, UnknownCauses: 5},
		"30 (no cause logged) on a!":          {Causes: []redislog.Cause{causeOn("", 30)}},
		"100 x 95% on a!":                     {Causes: []redislog.Cause{causeOn("x", 95, 5)}},
		"60 x on a, b!":                       {Causes: []redislog.Cause{causeOn("x", 30, 30)}},
		"27 x on 3 origins":                   {Causes: []redislog.Cause{causeOn("x", 9, 9, 9)}},
		"1 x on a; 7 (unknown)":               {Causes: []redislog.Cause{causeOn("x", 1)}, UnknownCauses: 7},
		"36 x on 4 origins; 2 (other causes)": {Causes: []redislog.Cause{causeOn("x", 9, 9, 9, 9)}, OtherCauses: 2},
		"40 x on 4 origins; 20 outage on a!; 36 (other causes)": {
			Causes: []redislog.Cause{causeOn("x", 10, 10, 10, 10), causeOn("y", 9, 9, 9, 9), causeOn("outage", 20)},
		},
	} {
		var rows []string
		for _, c := range MainCauses(m, 4, 1) {
			row := strings.TrimSpace(fmt.Sprint(c.Count, " ", c.Label, " ", c.Where))
			if c.Local {
				row += "!"
			}
			rows = append(rows, row)
		}
		check(t, "causes", want, strings.Join(rows, "; "))
	}
}

func TestCountOrigins(t *testing.T) {
	check(t, "origins", map[string]int{"api": 3, "web": 1}, CountOrigins([]redislog.Message{
		{Name: "api", Causes: []redislog.Cause{causeOn("x", 1), causeOn("y", 1, 1)}},
		{Name: "api", Causes: []redislog.Cause{causeOn("z", 1, 1, 1)}},
		{Name: "web", Causes: []redislog.Cause{causeOn("x", 1)}},
	}))
}
