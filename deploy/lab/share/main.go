// Command share runs its arguments as a command, such as go test, whose test processes then share their clusters.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "share:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: share COMMAND [ARGUMENT...]")
	}
	dir, removeDir, err := proc.TempDir("nodemend-share-")
	if err != nil {
		return err
	}
	defer removeDir()
	socket := filepath.Join(dir, "lender")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var lender sync.WaitGroup
	lender.Go(func() { lab.Lend(ctx, listener) })
	defer lender.Wait()
	defer stop()

	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env = append(os.Environ(), lab.LenderVariable+"="+socket)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
