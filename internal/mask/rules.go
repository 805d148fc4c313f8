package mask

import "strings"

// isPath reports whether token is a URL or a path that is not a bare relative one.
func isPath(token string) bool {
	rooted := strings.TrimLeft(token, ".~")
	return len(rooted) > 1 && rooted[0] == '/' || strings.Contains(token, "://") || strings.HasPrefix(token[1:], `:\`)
}

// isAddress reports whether token is an e-mail address or a host name with two
// dots. Capitals tell a name in the code, such as java.io.IOException, from a host.
func isAddress(token string, seen class) bool {
	if seen&at != 0 && strings.IndexByte(token, '@') > 0 {
		return true
	}
	return seen&upper == 0 && seen&letter != 0 && strings.Count(token, ".") >= 2 && !strings.Contains(token, "..")
}

// numberIn returns the variable part of a token that has a digit, which may be
// none of it. The token is text[start:end].
func numberIn(text string, start, end int) (from, to int) {
	token := text[start:end]
	from = labelEnd(token)
	if isCode(text[:start+from], token[from:], text[end:]) || isVendorCode(token) || isProtocol(token) {
		return 0, 0
	}
	// The variable runs to the last part that has a digit, and on to the end
	// unless plain words follow, as in user_42_failed.
	for i := from; i < len(token); i++ {
		end, seen := run(token, i, punctuation)
		isWord := seen&(digit|upper) == 0 && end-i > 2 && seen&letter != 0
		if seen&digit != 0 && !isTerm(token[i:end]) || to > 0 && !(isWord && token[i-1] == '_') {
			to = end
		}
		i = end
	}
	return from, to
}

// labelEnd returns the length of the words that name the variable in token,
// as in took:5ms, worker-3 or user_42, or of a sign such as the # of #42.
func labelEnd(token string) int {
	if len(token) > 1 && token[1] != ':' && strings.IndexByte(":#$@", token[0]) >= 0 {
		return 1
	}
	for i := 0; ; {
		end, seen := run(token, i, punctuation)
		if end == len(token) || seen&digit != 0 || seen&letter == 0 {
			return i
		}
		// With capitals, it may be the start of a random identifier.
		if c := token[end]; c != ':' && c != '#' && (seen&upper != 0 || c != '_' && c != '-') {
			return i
		}
		i = end + 1
	}
}

func isProtocol(token string) bool {
	return len(token) <= len("HTTP/1.1") && strings.HasPrefix(token, "HTTP/")
}

// isTerm reports whether word is a technical term whose digits are not a variable.
func isTerm(word string) bool {
	var buffer wordBuffer
	switch string(buffer.lower(word)) {
	case "s3", "k8s", "x509", "oauth2", "http2", "http3", "socks5", "ipv4", "ipv6", "tcp4", "tcp6", "udp4", "udp6",
		"utf8", "utf16", "base32", "base64", "crc32", "md5", "sha1", "sha256", "sha512", "sqlite3", "amd64", "arm64",
		"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64":
		return true
	}
	return false
}

func isDateName(word string) bool {
	switch word {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun",
		"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
		"January", "February", "March", "April", "June", "July", "August", "September", "October", "November", "December":
		return true
	}
	return false
}

func isHalfOfDay(word string) bool {
	switch word {
	case "AM", "PM", "am", "pm", "A.M", "P.M", "a.m", "p.m":
		return true
	}
	return false
}

// continuesDate tells the May of "May 4" from that of "May fail".
func continuesDate(rest string) bool {
	rest = strings.TrimLeft(rest, ", ")
	return rest != "" && classes[rest[0]] == digit || len(rest) >= 3 && isDateName(rest[:3])
}

// A wordBuffer has room for any word that a rule knows.
type wordBuffer [12]byte

// lower returns a word of letters and digits in lower case, or nothing if it is too long.
func (b *wordBuffer) lower(word string) []byte {
	if len(word) > len(b) {
		return nil
	}
	for i := range len(word) {
		b[i] = word[i] | 0x20 // leaves digits as they are
	}
	return b[:len(word)]
}
