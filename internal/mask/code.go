package mask

import "strings"

// A label is what the words before a value say of it.
type label int

const (
	noLabel     label = iota
	statusLabel       // "status" or "code" alone, which also label counts and PINs
	errorLabel        // "error", which may as well begin a sentence
	codeLabel         // "errno", "exit status" and the like, which leave no doubt
)

// labelOf reads the last one or two words of before.
func labelOf(before string) label {
	var buffer wordBuffer
	earlier, word := lastWord(before)
	switch string(buffer.lower(word)) {
	case "errno", "sqlstate", "sqlcode", "rc", "signal", "errcode", "errorcode", "exitcode", "statuscode", "returncode", "hresult", "winerror":
		return codeLabel
	case "error", "err":
		return errorLabel
	case "http":
		return statusLabel
	case "code", "status":
		_, word = lastWord(earlier)
		switch string(buffer.lower(word)) {
		case "error", "err", "exit", "return", "status", "response", "result", "close", "with":
			return codeLabel
		}
		return statusLabel
	}
	return noLabel
}

// lastWord splits off the word that ends s, but for the punctuation that leads to a value.
// It may end a longer name: status_code and exitCode end in "code", but decode does not.
func lastWord(s string) (earlier, word string) {
	end := len(s)
	for end > 0 && strings.IndexByte(` :=_-#"'[(`, s[end-1]) >= 0 {
		end--
	}
	start := end
	for start > 0 && classes[s[start-1]]&anyLetter != 0 {
		if start--; start > 0 && classes[s[start]]&upper != 0 && classes[s[start-1]]&upper == 0 {
			break
		}
	}
	return s[:start], s[start:end]
}

// isCode reports whether value, which has a digit, identifies an error or a status.
func isCode(before, value, after string) bool {
	value, negative := strings.CutPrefix(value, "-")
	if end, _ := run(value, 0, punctuation); end < len(value) || end > len("0x80070005") {
		return false
	}
	isHTTP := len(value) == 3 && '1' <= value[0] && value[0] <= '5' && isDigits(value)
	beforeWord := len(after) > 2 && after[0] == ' ' && isLower(after[2])
	// A count is followed by what it counts, and a duration has its unit in it.
	isCount := beforeWord && isLower(after[1]) || classes[value[0]] == digit && isLower(value[len(value)-1]) && !strings.HasPrefix(value, "0x")
	isShort := len(value) <= len("42703") || classes[value[0]]&upper != 0 || strings.HasPrefix(value, "0x")

	switch labelOf(before) {
	case codeLabel:
		return true
	case errorLabel:
		return isShort && (!isCount || isDigits(value) && !strings.HasSuffix(before, ": "))
	case statusLabel:
		isKey := strings.ContainsAny(before[len(before)-2:], ":=")
		return isHTTP || !isCount && (negative || len(value) <= 3 || isKey && isShort)
	}
	// lib/pq ends an error with its SQLSTATE in brackets.
	if len(value) == len("42703") && strings.HasSuffix(before, " (") && strings.HasPrefix(after, ")") {
		return strings.Contains(before, "pq: ")
	}
	// As in "404 Not Found" and "HTTP/1.1 404".
	return isHTTP && (value[0] >= '4' && beforeWord && classes[after[1]]&upper != 0 || followsProtocol(before))
}

func followsProtocol(before string) bool {
	return strings.Contains(before[max(len(before)-len(`HTTP/1.1" `), 0):], "HTTP/")
}

// isVendorCode reports whether token is a code such as ORA-00942. Only its
// prefix tells it from an order's number.
func isVendorCode(token string) bool {
	prefix := strings.TrimRight(token, "0123456789")
	if digits := len(token) - len(prefix); digits < 3 || digits > 6 {
		return false
	}
	switch strings.TrimRight(prefix, "-_") {
	case "ORA", "PLS", "TNS", "ERR", "E", "SQLSTATE", "AADSTS":
		return true
	}
	return false
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isDigits(s string) bool {
	end, seen := run(s, 0, partSeparators)
	return end == len(s) && seen == digit
}
