package binaries

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// cached returns the cache directory called name, which fill populates the first time.
// Test packages start together, so one fills it while the others wait.
func (f Finder) cached(ctx context.Context, name, activity string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(f.Cache, name)
	complete := filepath.Join(dir, ".complete")
	if exists(complete) {
		return dir, nil
	}
	if err := os.MkdirAll(f.Cache, 0o755); err != nil {
		return "", err
	}
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(complete) {
		return dir, nil
	}
	f.notef("%s (once; kept in %s)", activity, dir)
	if err := os.RemoveAll(dir); err != nil { // What an interrupted attempt left.
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o644)
}

func lock(ctx context.Context, path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for {
		// A blocking call could not be cancelled.
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return unlock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(100 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		unlock()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
