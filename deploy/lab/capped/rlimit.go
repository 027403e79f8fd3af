//go:build linux && !race

package capped

import (
	"errors"
	"syscall"
)

func (l Limits) apply() error {
	return errors.Join(
		syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: l.MemoryMiB << 20, Max: l.MemoryMiB << 20}),
		syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: l.CPUSeconds, Max: l.CPUSeconds}),
	)
}
