package schema

import (
	"fmt"
	"hash/crc64"
	"unicode/utf8"
)

// Ellipsis marks where a text was cut.
const Ellipsis = "…"

// Cut returns s if it is at most limit bytes long. Otherwise it returns a copy
// of the start of s, "…" and a checksum of all of s in 16 hex digits, so that
// long texts that differ stay apart and every process cuts a text alike.
// The limit must be at least 19, the length of that suffix.
func Cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return cutText(s, limit)
}

func cutText(s string, limit int) string {
	suffix := fmt.Sprintf("%s%016x", Ellipsis, crc64.Checksum([]byte(s), crc64.MakeTable(crc64.ECMA)))
	end := limit - len(suffix)
	for least := max(0, end-utf8.UTFMax+1); end > least && !utf8.RuneStart(s[end]); {
		end--
	}
	return s[:end] + suffix
}
