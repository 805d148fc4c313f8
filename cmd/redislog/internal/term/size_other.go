//go:build !(linux || darwin || freebsd || netbsd)

package term

import "os"

func size(*os.File) (columns int, isTerminal bool) { return 0, false }
