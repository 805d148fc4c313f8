package main

import (
	"errors"
	"flag"
	"strconv"
	"strings"
	"time"
)

// sinceFlag defines --since, whose usage begins with what.
func sinceFlag(flags *flag.FlagSet, since *time.Time, what string) {
	flags.Func("since", what+" since this `TIME`: 90m, 24h or 2d ago, 14:50, or a date and time", func(text string) (err error) {
		*since, err = parseSince(text, time.Now())
		return err
	})
}

func parseSince(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if d, err := parseDuration(text); err == nil && d > 0 {
		return now.Add(-d), nil
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			if t.After(now) {
				return time.Time{}, errors.New("it is in the future")
			}
			return t, nil
		}
		// A time of day is the last one that has passed.
		if t, err := time.ParseInLocation(layout, now.Format(time.DateOnly)+"T"+text, now.Location()); err == nil {
			if t.After(now) {
				t = t.AddDate(0, 0, -1)
			}
			return t, nil
		}
	}
	return time.Time{}, errors.New("want a duration such as 24h, or a time such as 14:50 or 2027-01-02 14:50")
}

// parseDuration also knows whole days, as in "2d".
func parseDuration(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = strconv.FormatUint(24*days, 10) + "h"
	}
	return time.ParseDuration(text)
}

// otherDay reports whether t is known, and is not of the same local day as now.
func otherDay(t, now time.Time) bool {
	return !t.IsZero() && t.Local().Format(time.DateOnly) != now.Local().Format(time.DateOnly)
}

// moment returns t to the minute in local time, with its day unless that goes without saying at now.
func moment(t, now time.Time) string {
	if !otherDay(t, now) || now.Sub(t).Abs() <= 2*time.Hour {
		return t.Local().Format("15:04")
	}
	return t.Local().Format("Jan 2 15:04")
}

// clock returns t in local time, or as many dashes if it is zero.
func clock(t time.Time, dated bool) string {
	layout := "15:04:05.000"
	if dated {
		layout = time.DateOnly + " " + layout
	}
	if t.IsZero() {
		return strings.Repeat("-", len(layout))
	}
	return t.Local().Format(layout)
}
