// Launch runs a command and writes what it cost to a file: wall and CPU time in
// nanoseconds, and peak memory in bytes. It is a program of its own because on
// Linux a child's peak starts at the size of the process that forked it.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: launch FILE COMMAND [ARGUMENT...]")
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	wall, state := time.Since(start), cmd.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024 // Only macOS counts in bytes.
	}
	if err := os.WriteFile(os.Args[1], fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), peak), 0o600); err != nil {
		log.Fatal(err)
	}
	os.Exit(state.ExitCode())
}
