// Redislog reads what the redislog handler has stored in Redis, and stores the
// logs of programs that are not written in Go.
//
// Run "redislog help" for its commands, or "redislog demo" to see them at work.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/redis/go-redis/v9/logging"

	"github.com/redislog/redislog/cmd/redislog/internal/connect"
	"github.com/redislog/redislog/cmd/redislog/internal/term"
	"github.com/redislog/redislog/internal/show"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// A command is one subcommand.
type command struct {
	name     string
	summary  string
	details  string
	examples []string
	// define declares the flags, and returns what to run once they are parsed.
	define func(*flag.FlagSet, *console) action
}

type action = func(context.Context) error

var commands = []command{namesCommand, topCommand, tailCommand, doctorCommand, pipeCommand, serveCommand, demoCommand}

// A console is the process's surroundings.
type console struct {
	in     io.Reader
	out    *bufio.Writer // keeps its first error for Flush
	err    io.Writer
	screen term.Screen // of out
	getenv func(string) string
}

// An exitError has an exit status other than exitFailure, or nothing more to say.
type exitError struct {
	status int
	cause  error // may be nil
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func main() {
	logging.Disable() // it would repeat every error that is reported here
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	c := &console{os.Stdin, bufio.NewWriter(os.Stdout), os.Stderr, term.ScreenOf(os.Stdout, os.Getenv), os.Getenv}
	os.Exit(c.run(ctx, os.Args[1:]))
}

// run returns the exit status.
func (c *console) run(ctx context.Context, args []string) int {
	err := cmp.Or(c.dispatch(ctx, args), c.out.Flush())
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailure, err}
	}
	if exit.cause != nil {
		c.note("%v", exit.cause)
	}
	return exit.status
}

func (c *console) dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		printOverview(c.err)
		return exitError{status: exitUsage}
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		if len(args) == 0 {
			printOverview(c.out)
			return nil
		}
		name, args = args[0], []string{"--help"}
	}
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == name })
	if i < 0 {
		return exitError{exitUsage, fmt.Errorf("unknown command %q; the command comes first, as in \"redislog top --url URL\" (see redislog help)", connect.Redact(name))}
	}

	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	run := commands[i].define(flags, c)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		commands[i].printHelp(c.out, flags)
		return nil
	case err != nil:
		return usageError(flags, "%v", err)
	case flags.NArg() > 0:
		return usageError(flags, "unexpected argument %q", flags.Arg(0))
	}
	return run(ctx)
}

func usageError(flags *flag.FlagSet, format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf("%s (see redislog help %s)", connect.Redact(fmt.Sprintf(format, args...)), flags.Name())}
}

// note writes one line to standard error, after what has been printed so far.
func (c *console) note(format string, args ...any) {
	c.out.Flush()
	fmt.Fprintln(c.err, "redislog:", show.Text(fmt.Sprintf(format, args...)))
}
