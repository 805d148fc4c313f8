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
	return s[:RuneStart(s, limit-len(suffix))] + suffix
}

// RuneStart returns the start of the character that holds text[i].
func RuneStart[T string | []byte](text T, i int) int {
	for least := max(0, i-utf8.UTFMax+1); i > least && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}
