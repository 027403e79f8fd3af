package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// guard is a shell that cleans up if this process dies. It waits on a pipe,
// which the kernel closes even after SIGKILL.
type guard struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

func newGuard(cleanup, argument string) (*guard, error) {
	shell := exec.Command("/bin/sh", "-c", "read -r dismissed || { "+cleanup+"; }", "lab-guard", argument)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of Ctrl-C's reach.
	pipe, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the cleanup guard: %w", err)
	}
	return &guard{shell: shell, pipe: pipe}, nil
}

// dismiss ends the guard without its cleanup. Errors mean that it has ended already.
func (g *guard) dismiss() {
	_, _ = io.WriteString(g.pipe, "\n")
	_ = g.shell.Wait()
}

// TempDir makes a directory that lasts until remove is called or this process dies.
func TempDir(pattern string) (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", pattern); err != nil {
		return "", nil, err
	}
	// A dying server can write one more file while the first attempt runs.
	guard, err := newGuard(`rm -rf "$1" || { sleep 1; rm -rf "$1"; }`, dir)
	if err != nil {
		_ = os.Remove(dir)
		return "", nil, err
	}
	return dir, func() {
		_ = os.RemoveAll(dir)
		guard.dismiss()
	}, nil
}
