package binaries

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

const (
	setupEnvtestPackage = "sigs.k8s.io/controller-runtime/tools/setup-envtest"
	setupEnvtestVersion = "v0.25.3"
	// envtest does not publish every patch release, so any one of defaultVersion's minor will do.
	defaultEnvtestVersion = "1.34.x"
)

func (f Finder) fromCondaForge(ctx context.Context) (Kubernetes, error) {
	micromamba, err := f.LookPath("micromamba")
	if err != nil {
		return Kubernetes{}, err
	}
	version := cmp.Or(f.Version, defaultVersion)
	dir, err := f.cached(ctx, "kubernetes-"+version, "installing Kubernetes "+version+" from conda-forge", func(dir string) error {
		_, err := proc.Output(ctx, exec.Command(micromamba, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "kubernetes-server=="+version, "kubernetes-client=="+version))
		return err
	})
	if err != nil {
		return Kubernetes{}, err
	}
	return inDirectory(filepath.Join(dir, "bin"))
}

func (f Finder) fromEnvtest(ctx context.Context) (Kubernetes, error) {
	setupEnvtest, err := f.setupEnvtest(ctx)
	if err != nil {
		return Kubernetes{}, err
	}
	version := cmp.Or(f.Version, defaultEnvtestVersion)
	dir, err := f.cached(ctx, "envtest-"+version, "downloading Kubernetes "+version+" with setup-envtest", func(dir string) error {
		args := []string{"use", version, "--bin-dir", dir, "--print", "path"}
		if f.EnvtestIndex != "" {
			args = append(args, "--index", f.EnvtestIndex)
		}
		unpacked, err := proc.Output(ctx, exec.Command(setupEnvtest, args...))
		if err != nil {
			return err
		}
		// setup-envtest leaves it read-only, which would make the cache hard to delete.
		if err := os.Chmod(unpacked, 0o755); err != nil {
			return err
		}
		return os.Rename(unpacked, filepath.Join(dir, "bin"))
	})
	if err != nil {
		return Kubernetes{}, err
	}
	return inDirectory(filepath.Join(dir, "bin"))
}

// setupEnvtest is installed apart from the tools module, where its requirements would raise etcd's.
func (f Finder) setupEnvtest(ctx context.Context) (string, error) {
	dir, err := f.cached(ctx, "setup-envtest-"+setupEnvtestVersion, "building setup-envtest", func(dir string) error {
		install := exec.Command("go", "install", setupEnvtestPackage+"@"+setupEnvtestVersion)
		install.Env = append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
		_, err := proc.Output(ctx, install)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("build setup-envtest: %w", err)
	}
	return filepath.Join(dir, "setup-envtest"), nil
}
