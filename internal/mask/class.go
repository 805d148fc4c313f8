package mask

// A class is a set of kinds of byte.
type class uint16

const (
	digit     class = 1 << iota
	hexLetter       // a to f, in either case
	letter          // any other letter
	upper           // along with one of the two above
	lead            // starts a two-byte rune: a letter of a script that puts spaces between words
	boundary        // white space, brackets, quotes, and longer runes such as CJK
	pair            // = and &, which end a token unless it is a path or URL
	dot
	slash
	at
	symbol // any other punctuation

	anyLetter       = hexLetter | letter
	punctuation     = dot | slash | at | symbol
	tokenSeparators = boundary | pair
	partSeparators  = tokenSeparators | punctuation
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case 0xC2 <= c && c <= 0xDF:
			table[c] = lead
		case '!' <= c && c <= '~':
			table[c] = symbol
		default:
			table[c] = boundary
		}
	}
	for kind, members := range map[class]string{
		digit:             "0123456789",
		hexLetter:         "abcdef",
		hexLetter | upper: "ABCDEF",
		letter:            "ghijklmnopqrstuvwxyz",
		letter | upper:    "GHIJKLMNOPQRSTUVWXYZ",
		boundary:          "\"'`()[]{}<>,;|",
		pair:              "=&",
		dot:               ".",
		slash:             `/\`,
		at:                "@",
	} {
		for _, c := range members {
			table[c] = kind
		}
	}
	return table
}()

// run returns the index of the first byte of s[i:] that is in stop,
// and the kinds of the bytes before it.
func run(s string, i int, stop class) (end int, seen class) {
	for ; i < len(s); i++ {
		c := classes[s[i]]
		if c&(stop|lead) != 0 {
			if c != lead {
				break
			}
			c = letter
			if i+1 < len(s) && s[i+1]&0xC0 == 0x80 {
				i++
			}
		}
		seen |= c
	}
	return i, seen
}
