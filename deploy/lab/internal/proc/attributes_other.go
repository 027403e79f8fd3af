//go:build !linux

package proc

import "syscall"

// There is no parent-death signal here, so the guard alone ends an orphan.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
