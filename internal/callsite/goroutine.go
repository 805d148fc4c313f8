package callsite

import (
	"bytes"
	"runtime"
)

// Goroutine names the calling goroutine. It takes microseconds, and serves only
// to tell one goroutine that logs in a loop from many that queue.
func Goroutine() string {
	var buf [32]byte // "goroutine 17 [running]:"
	name, _, _ := bytes.Cut(buf[:runtime.Stack(buf[:], false)], []byte("["))
	return string(name)
}
