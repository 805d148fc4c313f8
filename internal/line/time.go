package line

import (
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a date and time, which is local if it has no zone, or a time since the epoch.
func ParseTime(text string) (time.Time, bool) {
	if !strings.Contains(text, ":") {
		return parseEpoch(text)
	}
	s := stamp{rest: text}
	t, ok := s.read()
	// What follows an offset only names it, as in "+0100 CET".
	return t, ok && t.Unix() > 0 && (s.rest == "" || s.zone != nil && s.rest[0] == ' ')
}

// CutTime splits off the date and time that text starts with. The time is zero if it
// does not say for certain which day it means, as "14:44:33" and "01/04/2027 14:44" do not.
func CutTime(text string) (_ time.Time, rest string, ok bool) {
	s := stamp{rest: text}
	if t, ok := s.read(); ok && !isLetter(byteAt(s.rest, 0)) && !isDigit(byteAt(s.rest, 0)) {
		return t, s.rest, true
	}
	return time.Time{}, text, false
}

// A stamp is a date and time that is being read: up to three numbers, perhaps with the
// names of a month and a weekday among them, then a time of day, then perhaps a zone.
type stamp struct {
	rest string

	numbers, digits [3]int
	count           int
	month           time.Month
	weekday         bool
	separator       byte // after the first number

	clock          time.Duration
	fractionDigits int
	zone           *time.Location
}

func (s *stamp) read() (time.Time, bool) {
	if !s.readDate() || !s.readClock() || !s.readZone() {
		return time.Time{}, false
	}
	n, digits := s.numbers, s.digits
	var year, month, day int
	switch named := s.month != 0; {
	case named && s.count == 1:
		month, day = int(s.month), n[0]
		if s.weekday && len(s.rest) > 4 && s.skip(" ") { // C's asctime has the year last
			year, _ = s.number(4)
		}
	case named && s.count == 2 && digits[0] == 4:
		year, month, day = n[0], int(s.month), n[1]
	case named && s.count == 2:
		year, month, day = n[1], int(s.month), n[0]
		if digits[1] == 2 {
			year += 2000
		}
	case named || s.count > 1 && s.separator == ' ':
		return time.Time{}, false
	case s.count == 3 && digits[0] == 4:
		year, month, day = n[0], n[1], n[2]
	case s.count == 3 && digits[2] == 4 && s.separator == '.':
		year, month, day = n[2], n[1], n[0]
	case s.count == 2 && s.separator == '-':
		month, day = n[0], n[1]
	case s.count == 1 && digits[0] >= 6:
		if year, month, day = n[0]/1e4, n[0]/100%100, n[0]%100; digits[0] == 6 {
			year += 2000
		}
	case s.count == 1 && digits[0] == 4 && s.fractionDigits == 6: // glog's; otherwise it is more likely a process ID
		month, day = n[0]/100, n[0]%100
	default:
		return time.Time{}, s.count != 1
	}
	return s.on(year, time.Month(month), day)
}

// on returns the time on a day. A year of zero is the one that puts it in the last eleven months, or the next.
func (s *stamp) on(year int, month time.Month, day int) (time.Time, bool) {
	if year == 0 {
		latestYear, latestMonth, _ := time.Now().UTC().Add(28 * 24 * time.Hour).Date()
		if year = latestYear; month > latestMonth {
			year--
		}
	}
	zone := s.zone
	if zone == nil {
		zone = time.Local
	}
	t := time.Date(year, month, day, 0, 0, int(s.clock/time.Second), int(s.clock%time.Second), zone)
	if s.zone == nil && len(s.rest) > 3 && s.rest[0] == ' ' {
		if name, _ := t.Zone(); strings.HasPrefix(s.rest[1:], name) && !isLetter(byteAt(s.rest, 1+len(name))) {
			s.rest = s.rest[1+len(name):]
		}
	}
	return t, year >= 1970 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || t.Day() == day)
}

// readDate reads up to the time of day.
func (s *stamp) readDate() bool {
	for range 5 {
		start := s.rest
		n, digits := s.number(8)
		switch {
		case digits == 0:
			if !s.readName() {
				return false
			}
		case digits <= 2 && byteAt(s.rest, 0) == ':',
			digits == 2 && s.count == 3 && byteAt(s.rest, 0) == '.', // "2027-01-04-14.44.33"
			digits == 6 && s.count == 1 && s.digits[0] >= 6:         // "20270104T144433"
			s.rest = start
			return true
		case s.count == len(s.numbers):
			return false
		default:
			if s.count == 0 {
				s.separator = byteAt(s.rest, 0)
			}
			s.numbers[s.count], s.digits[s.count] = n, digits
			s.count++
		}
		if !s.skip("-/., _:T|") {
			return false
		}
		_ = s.skip(" -") && s.skip(" ")
	}
	return false
}

// readName reads a month or a weekday, whole or in three letters.
func (s *stamp) readName() bool {
	const months, weekdays = "JanFebMarAprMayJunJulAugSepOctNovDec", "SunMonTueWedThuFriSat"
	if len(s.rest) < 3 || s.rest[0] < 'A' || s.rest[0] > 'Z' {
		return false
	}
	var name string
	if i := strings.Index(months, s.rest[:3]); i >= 0 {
		s.month = time.Month(i/3 + 1)
		name = s.month.String()
	} else if i := strings.Index(weekdays, s.rest[:3]); i >= 0 {
		s.weekday, name = true, time.Weekday(i/3).String()
	} else {
		return false
	}
	if !strings.HasPrefix(s.rest, name) {
		name = name[:3]
	}
	s.rest = s.rest[len(name):]
	return true
}

func (s *stamp) readClock() bool {
	hour, _ := s.number(2)
	separator := s.rest[:min(1, len(s.rest))]
	isCompact := !s.skip(":.")
	minute, digits := s.number(2)
	second, nanosecond := 0, 0
	hasSeconds := isCompact || s.skipBeforeDigit(separator)
	if hasSeconds {
		second, digits = s.number(2)
		if s.skipBeforeDigit(".,:") {
			nanosecond, s.fractionDigits = s.number(9)
			s.number(9) // finer than a nanosecond
			for range 9 - s.fractionDigits {
				nanosecond *= 10
			}
		}
	}
	half := strings.TrimPrefix(strings.TrimPrefix(s.rest, " "), "\u202f") // Java and browsers print the narrow space
	hasHalf := (strings.HasPrefix(half, "AM") || strings.HasPrefix(half, "PM")) && !isLetter(byteAt(half, 2))
	if hasHalf {
		if hour, s.rest = hour%12, half[2:]; half[0] == 'P' {
			hour += 12
		}
	}
	s.clock = time.Duration((hour*60+minute)*60+min(second, 59))*time.Second + time.Duration(nanosecond)
	return digits == 2 && hour < 24 && minute < 60 && second <= 60 && (hasSeconds || hasHalf || s.count > 1 && separator == ":")
}

func (s *stamp) readZone() bool {
	if s.skip("Z") {
		s.zone = time.UTC
		return true
	}
	if strings.HasPrefix(s.rest, " UTC") || strings.HasPrefix(s.rest, " GMT") || strings.HasPrefix(s.rest, " Z ") {
		s.zone, s.rest = time.UTC, strings.TrimLeft(s.rest[1:], "UTCGMZ")
	}
	start := s.rest
	spaced := s.skip(" ")
	if sign := byteAt(s.rest, 0); s.skipBeforeDigit("+-") {
		hours, hourDigits := s.number(2)
		s.skipBeforeDigit(":")
		minutes, minuteDigits := s.number(2)
		if hourDigits == 2 && (minuteDigits == 2 || minuteDigits == 0 && !spaced) {
			offset := (hours*60 + minutes) * 60
			if sign == '-' {
				offset = -offset
			}
			s.zone = time.FixedZone("", offset)
			return hours < 24 && minutes < 60
		}
	}
	s.rest = start
	return true
}

// number reads up to so many digits.
func (s *stamp) number(most int) (n, digits int) {
	for ; digits < most && isDigit(byteAt(s.rest, digits)); digits++ {
		n = n*10 + int(s.rest[digits]-'0')
	}
	s.rest = s.rest[digits:]
	return n, digits
}

// skip reads one of chars, if that is next.
func (s *stamp) skip(chars string) bool {
	for i := range len(chars) {
		if byteAt(s.rest, 0) == chars[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

func (s *stamp) skipBeforeDigit(chars string) bool {
	return isDigit(byteAt(s.rest, 1)) && s.skip(chars)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|' ' && c|' ' <= 'z' }

// parseEpoch tells seconds from milli-, micro- and nanoseconds by the number of
// digits, for times from 1973 to 2262. A smaller number is more likely a duration.
func parseEpoch(text string) (time.Time, bool) {
	if strings.ContainsAny(text, "eE") {
		f, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole) < 9 || len(whole) > 19 || len(whole)%3 == 2 {
		return time.Time{}, false
	}
	// Shifting digits is exact, where a float64 has too few for nanoseconds.
	digits := 18 + len(whole)%3 // of the same time in nanoseconds
	nanoseconds, err := strconv.ParseUint((whole + fraction + "000000000")[:digits], 10, 63)
	return time.Unix(0, int64(nanoseconds)), err == nil && nanoseconds > 0
}
