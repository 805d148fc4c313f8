package main

import (
	"flag"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

// filterFlags defines the flags that each narrow q.Match.
func filterFlags(flags *flag.FlagSet, q *redislog.Query) {
	define := func(name, usage string, parse func(string) (show.Filter, error)) {
		flags.Func(name, usage+"; may be repeated", func(text string) error {
			filter, err := parse(text)
			if err != nil {
				return err
			} else if text == "" {
				return errEmpty
			}
			earlier := q.Match
			q.Match = func(l redislog.Line) bool { return (earlier == nil || earlier(l)) && filter.Match(l) }
			return nil
		})
	}
	define("filter", "only lines that meet these `TERMS`", show.ParseFilter)
	define("grep", "only lines with this `TEXT`, as one phrase", func(text string) (show.Filter, error) { return show.Phrase(text), nil })
	define("where", "only lines with the attribute `KEY=VALUE`, or without KEY!=VALUE", show.ParsePair)
}
