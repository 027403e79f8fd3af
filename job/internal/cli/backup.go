package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

var backupCommand = command{
	name:    "backup",
	summary: "Print the node records, to restore them in a new cluster.",
	details: "It changes nothing. It prints nothing and fails if the ledger is damaged or has no node. " +
		"To load the file, give it to nodemend restore.",
	example: `nodemend backup > nodes.new && mv nodes.new nodes.json`,
	groups:  []config.Group{config.GroupCluster},
	flags:   []string{"timeout"},
	do:      withoutSummary(printBackup),
}

func printBackup(ctx context.Context, inv *invocation) error {
	s, err := engine.OpenSession(inv.target(), engine.NoPolicy)
	if err != nil {
		return err
	}
	if err := s.ReadLedger(ctx); err != nil {
		return err
	}
	if s.NeverRan() && s.Ledger.Damage() == nil {
		return errors.New("there is nothing to back up: " + neverRanIn(s.Client.Namespace))
	}
	// Without a check the snapshot is the ledger alone, so a backup works while the nodes cannot be listed.
	snapshot := engine.Observe(ctx, s, engine.Options{})
	backup, err := memory.TakeBackup(snapshot.Handle)
	if err != nil {
		return err
	}
	return backup.Write(inv.stdout)
}

// readBackup reads a file, a pipe, or standard input for "-". It gives up with ctx, since a pipe may never end.
func readBackup(ctx context.Context, path string) (*memory.Backup, error) {
	var backup *memory.Backup
	done := make(chan error, 1)
	go func() {
		done <- parallel.Catch(func() (err error) {
			backup, err = openBackup(path)
			return err
		})
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = fmt.Errorf("stopped before the end of the file: %w", ctx.Err())
	}
	if err == nil {
		return backup, nil
	}
	if pathErr, isPathErr := errors.AsType[*fs.PathError](err); isPathErr {
		err = pathErr.Err // its text would repeat the path
	}
	return nil, fmt.Errorf("--from-file %s: %w", path, err)
}

func openBackup(path string) (*memory.Backup, error) {
	if path == "-" {
		return memory.ReadBackup(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return memory.ReadBackup(file)
}
