package viewer

import (
	_ "embed"
	"html/template"
	"net/url"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/style.css
	styleCSS []byte
	//go:embed assets/live.js
	liveJS []byte
	//go:embed assets/icon.svg
	iconSVG []byte
)

type asset struct {
	contentType string
	content     []byte
	version     string // in its URL, so that a browser can cache it
}

func newAsset(contentType string, content []byte) asset {
	return asset{contentType, content, digest(string(content))}
}

var assets = map[string]asset{
	"style.css": newAsset("text/css; charset=utf-8", styleCSS),
	"live.js":   newAsset("text/javascript; charset=utf-8", liveJS),
	"icon.svg":  newAsset("image/svg+xml", iconSVG),
}

func assetURL(name string) string {
	return "?" + url.Values{"asset": {name}, "v": {assets[name].version}}.Encode()
}

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"asset": assetURL,
	"brief": brief,
	"full":  full,
	"count": count,
	"stamp": stamp,
}).Parse(pageHTML))
