package viewer

import (
	"html"
	"net/url"
	"slices"
	"strings"
)

// A row is rendered once for all pages, so a link in it says only what it changes:
// "?name=api" picks a service, and "?name=" picks none. A page adds the rest of
// its own query, the application's parameters included, as it sends the row.

// linkStart cannot come from logged text, in which quotes are escaped.
const linkStart = `href="?`

// completeLinks returns markup with each of its links completed from q.
func (q query) completeLinks(markup string) string {
	var b strings.Builder
	b.Grow(len(markup))
	for {
		before, after, found := strings.Cut(markup, linkStart)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		end := strings.IndexAny(after, `#"`)
		b.WriteString(linkStart)
		b.WriteString(q.link(after[:end]))
		markup = after[end:]
	}
}

// link returns q's query with a change made. Both are escaped for HTML.
func (q query) link(change string) string {
	const and = "&amp;"
	if len(q.kept) == 0 && !strings.HasSuffix(change, "=") && !strings.Contains(change, "="+and) {
		return change
	}
	changes := strings.Split(change, and)
	var pairs []string
	for _, pair := range q.kept {
		key, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(changes, func(c string) bool { return strings.HasPrefix(c, key+"=") }) {
			pairs = append(pairs, html.EscapeString(pair))
		}
	}
	for _, pair := range changes {
		if _, value, _ := strings.Cut(pair, "="); value != "" {
			pairs = append(pairs, pair)
		}
	}
	return strings.Join(pairs, and)
}

// Hidden returns the parameters that the filter's form has no control for.
func (q query) Hidden() url.Values {
	values, _ := url.ParseQuery(strings.Join(q.kept, "&")) // it returns those that are well formed
	values.Del("level")
	values.Del("q")
	return values
}
