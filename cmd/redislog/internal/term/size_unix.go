//go:build linux || darwin || freebsd || netbsd

package term

import (
	"os"
	"syscall"
	"unsafe"
)

func size(f *os.File) (columns int, isTerminal bool) {
	var window struct{ rows, columns, _, _ uint16 }
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, f.Fd(), syscall.TIOCGWINSZ, uintptr(unsafe.Pointer(&window)))
	return int(window.columns), errno == 0
}
