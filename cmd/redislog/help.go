package main

import (
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

const urlHelp = `Redis is at --url, or $REDIS_URL, or ` + defaultURL + `:
  redis://[user:password@]host[:port][/db]    a server, or any node of a Cluster
  rediss://...                                the same over TLS
  redis://host:26379?master_name=NAME         Sentinel; &password=... is the master's
  unix:///path/to/redis.sock
`

func printOverview(w io.Writer) {
	fmt.Fprint(w, "redislog shows what just happened, and what is happening most, in the logs kept in Redis.\n\n")
	fmt.Fprint(w, "Usage: redislog COMMAND [flags]\n\n")
	for _, cmd := range commands {
		fmt.Fprintf(w, "  %-8s%s\n", cmd.name, cmd.summary)
	}
	fmt.Fprint(w, "\n", urlHelp, "\nFor flags and examples: redislog help COMMAND\n")
}

func (cmd command) printHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "Usage: redislog %s [flags]\n\n%s\n\nFlags:\n", cmd.name, cmd.details)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		placeholder, usage := flag.UnquoteUsage(f)
		fmt.Fprintf(table, "  %s%s %s\t%s\n", strings.Repeat("-", min(len(f.Name), 2)), f.Name, placeholder, usage)
	})
	table.Flush()
	fmt.Fprintf(w, "\nExamples:\n  %s\n", strings.Join(cmd.examples, "\n  "))
}
