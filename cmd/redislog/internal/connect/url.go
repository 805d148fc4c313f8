package connect

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const encodingHint = "in a URL, percent-encode every character of a password but letters and digits, as in %2B for +"

// A URL that does not parse may have its password anywhere, so these quote none of it.
var (
	errScheme = errors.New("it must start with redis://, rediss:// or unix://")
	errSyntax = errors.New("it is not of the form redis://[user:password@]host[:port][/db][?name=value&name=value]; " + encodingHint)
)

// parseURL refuses a URL in which a password may have strayed into a part that
// messages show, such as the host.
func parseURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	scheme, rest, _ := strings.Cut(raw, "://")
	if scheme = strings.ToLower(scheme); scheme != "redis" && scheme != "rediss" && scheme != "unix" || rest == "" {
		return nil, errScheme
	}
	u, err := url.Parse(raw)
	// These are the signs of a password that ended the host early.
	if i := strings.IndexAny(rest, "/?#"); err != nil || i >= 0 && strings.ContainsAny(rest[i:], "@#") {
		return nil, errSyntax
	}
	// go-redis would skip a parameter that does not parse.
	query, err := url.ParseQuery(u.RawQuery)
	shown := u.Host + u.Path + strings.Join(query["master_name"], "") + strings.Join(query["addr"], "")
	// These are the signs of another client's syntax, as in "host,password=secret".
	if err != nil || strings.ContainsAny(shown, "=,;&") {
		return nil, errSyntax
	}
	return u, nil
}

// withoutQuote returns go-redis's complaint about a URL, less the part of the URL
// that it puts after a colon: "x" is an unexpected option in "password=a&x".
func withoutQuote(err error) error {
	complaint, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "redis: "), ":")
	return fmt.Errorf("%s; %s", complaint, encodingHint)
}

var (
	passwordParameter = regexp.MustCompile(`(?i)(password=|pass=|pwd=)(?:[^"\\]|\\.)*`)
	userInfo          = regexp.MustCompile(`(://|:)[^ ].*@`)
)

// Redact hides the password of a URL that was typed in the wrong place, and is quoted in text.
func Redact(text string) string {
	return userInfo.ReplaceAllString(passwordParameter.ReplaceAllString(text, "${1}…"), "${1}…@")
}
