// Package proc runs child processes that never outlive this one, however it ends.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

// Process is a running child, in a process group of its own.
type Process struct {
	pid  int
	done chan struct{}
	err  error
}

// Start starts cmd.
func Start(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = childAttributes()
	p := &Process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so
		// that thread is held for as long as the child runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		p.pid = cmd.Process.Pid
		guard, err := newGuard(`kill -s KILL -- "-$1"`, strconv.Itoa(p.pid))
		if err != nil {
			p.killGroup()
			p.err = cmd.Wait()
			started <- err
			return
		}
		defer guard.dismiss()
		started <- nil
		p.err = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// ID is the process id.
func (p *Process) ID() int { return p.pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends the process and its descendants, and waits for it.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		p.killGroup()
		<-p.done
	}
}

func (p *Process) killGroup() {
	_ = syscall.Kill(-p.pid, syscall.SIGKILL) // It fails only if the group is already gone.
}

// Run runs cmd until it or ctx ends.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	<-p.done
	return cmp.Or(ctx.Err(), p.err)
}

// Output is [Run], returning the standard output. An error includes the standard error.
func Output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(bytes.TrimSpace(stdout.Bytes())), nil
}
