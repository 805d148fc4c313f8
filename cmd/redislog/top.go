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
	define: func(flags *flag.FlagSet, c *console) action {
		s := newSession(flags, c, levelUsage)
		countFlag(flags, &s.query.Limit, 1, "show `N` messages")
		sinceFlag(flags, &s.query.Since, "add up the hours, at most 48,")
		flags.BoolVar(&s.query.Examples, "examples", false, "show a full line of each cause, or of a message that has none")
		unfold := flags.Bool("unfold", false, "give each stored message its own row, as --json does")
		return s.connected(func(ctx context.Context) error {
			s.query.Fold = !*unfold && !s.json
			return s.top(ctx)
		})
	},
}

func (s *session) top(ctx context.Context) error {
	ranking, err := ask(ctx, s, shortJob, s.reader.Common)
	if err != nil {
		return err
	}
	// Old counts get the rows that current ones leave.
	stale := min(len(ranking.Stale), s.query.Limit-len(ranking.Messages))
	ranking.Stale, ranking.MoreStale = ranking.Stale[:stale], ranking.MoreStale+len(ranking.Stale)-stale
	all := slices.Concat(ranking.Messages, ranking.Stale)
	defer s.noteScope(len(all))
	if !s.query.Since.IsZero() && ranking.Since.After(s.query.Since.Add(time.Hour)) {
		defer s.note("counts are kept only since %s", moment(ranking.Since, ranking.Now))
	}

	if s.json {
		return printEach(s.console, all, func(m redislog.Message) messageJSON { return jsonOfMessage(m, ranking) })
	}
	if len(all) > 0 {
		s.printRanking(ranking)
	}
	if slices.ContainsFunc(all, func(m redislog.Message) bool { return m.LowerBound && m.Variants > 1 }) {
		s.note("a count with + leaves out variants that were not kept; WithGroupBy(redislog.MaskVariables) or pipe --mask counts them all")
	}
	return nil
}
