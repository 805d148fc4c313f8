package viewer

import (
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"strconv"
)

// An ID is 16 hexadecimal digits.
const idFormat = "%016x"

// idOf returns the ID that stands for parts, in every snapshot and every process.
func idOf(parts ...string) string {
	h := fnv.New64a()
	for _, part := range parts {
		io.WriteString(h, part)
		h.Write([]byte{0})
	}
	return fmt.Sprintf(idFormat, h.Sum64())
}

func newID() string { return fmt.Sprintf(idFormat, rand.Uint64()) }

func isID(s string) bool {
	_, err := strconv.ParseUint(s, 16, 64)
	return len(s) == 16 && err == nil
}
