package viewer

import (
	"embed"
	"html/template"
	"net/url"
	"strings"
	"sync"

	"github.com/redislog/redislog"
	"github.com/redislog/redislog/internal/show"
)

//go:embed assets
var files embed.FS

type asset struct {
	contentType string
	content     string
	version     string // in its URL, so that a browser can cache it
}

// newAsset joins files. A script cannot import its parts, since the page has no
// path of its own to name them by.
func newAsset(contentType string, names ...string) asset {
	var content string
	for _, name := range names {
		part, err := files.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		content += string(part)
	}
	return asset{contentType, content, idOf(content)}
}

var assets = map[string]asset{
	"style.css": newAsset("text/css; charset=utf-8", "style.css"),
	"live.js":   newAsset("text/javascript; charset=utf-8", "clock.js", "rows.js", "keys.js", "live.js"),
	"icon.svg":  newAsset("image/svg+xml", "icon.svg"),
}

func assetURL(name string) string {
	return "?" + url.Values{"asset": {name}, "v": {assets[name].version}}.Encode()
}

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"asset":       assetURL,
	"attrTerm":    attrTerm,
	"brief":       brief,
	"clock":       clock,
	"count":       count,
	"full":        full,
	"id":          idOf,
	"level":       show.Level,
	"message":     show.Message,
	"messageTerm": show.MessageTerm,
	"severities":  redislog.Severities,
	"record":      recordOf,
	"causeTerm":   show.CauseTerm,
}).ParseFS(files, "assets/*.html"))

// render writes to memory, so only a mistake in a template can fail it.
func render[T any](name string, data T) string {
	var b strings.Builder
	if err := templates.ExecuteTemplate(&b, name, data); err != nil {
		panic(err)
	}
	return b.String()
}

// renderOnce renders when it is first called. Most rows are never shown, and the others on many pages.
func renderOnce[T any](name string, data T) func() string {
	return sync.OnceValue(func() string { return render(name, data) })
}
