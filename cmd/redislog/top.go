package main

import (
	"context"
	"flag"
	"slices"
	"time"

	"github.com/redislog/redislog"
)

var topCommand = command{
	name:    "top",
	summary: "the most common messages: why, where and since when",
	details: `Ranks the messages of this hour and the hour before (PREV), with what is happening now
above what has ended. Under a warning or an error are its main causes in those two hours,
and the origins of a cause that sits on few. Messages that differ only in their variable
parts are one row. A count that ends in + is a lower bound.`,
	examples: []string{
		"redislog top",
		"redislog top --level error --examples",
		"redislog top --since 24h",
		"redislog top --name api -n 100 --json | jq 'select(.new)'",
	},
	define: func(flags *flag.FlagSet, c *console) func(context.Context) error {
		r := reading{query: redislog.Query{Limit: defaultRows}}
		r.define(flags, levelUsage)
		countFlag(flags, &r.query.Limit, 1, "show `N` messages")
		sinceFlag(flags, &r.query.Since, "add up the hours, at most 48,")
		flags.BoolVar(&r.query.Examples, "examples", false, "show a full line of each cause, or of a message that has none")
		unfold := flags.Bool("unfold", false, "give each stored message its own row, as --json does")
		return func(ctx context.Context) error {
			r.query.Fold = !*unfold && !r.json
			return c.use(ctx, r.server, func(s source) error { return c.top(ctx, s, r) })
		}
	},
}

func (c *console) top(ctx context.Context, s source, r reading) error {
	var ranking redislog.Ranking
	if err := s.read(ctx, shortJob, func(ctx context.Context) (err error) {
		ranking, err = s.reader.Common(ctx, r.query)
		return err
	}); err != nil {
		return err
	}
	// Old counts get the rows that current ones leave.
	stale := min(len(ranking.Stale), r.query.Limit-len(ranking.Messages))
	ranking.Stale, ranking.MoreStale = ranking.Stale[:stale], ranking.MoreStale+len(ranking.Stale)-stale
	all := slices.Concat(ranking.Messages, ranking.Stale)
	defer c.noteScope(s, r.query, len(all))
	if !r.query.Since.IsZero() && ranking.Since.After(r.query.Since.Add(time.Hour)) {
		defer c.note("counts are kept only since %s", moment(ranking.Since, ranking.Now))
	}

	if r.json {
		return printEach(c, all, func(m redislog.Message) messageJSON { return jsonOfMessage(m, ranking) })
	}
	if len(all) > 0 {
		c.printRanking(ranking)
	}
	if slices.ContainsFunc(all, func(m redislog.Message) bool { return m.LowerBound && m.Variants > 1 }) {
		c.note("a count with + leaves out variants that were not kept; WithGroupBy(redislog.MaskVariables) or pipe --mask counts them all")
	}
	return nil
}
