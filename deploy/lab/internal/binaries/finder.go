// Package binaries finds, downloads or builds the programs that the lab runs.
package binaries

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

// defaultVersion is the Kubernetes release that is downloaded when none is chosen.
const defaultVersion = "1.34.3"

// Kubernetes holds the paths of a control plane's programs. Only APIServer is always set.
type Kubernetes struct {
	APIServer, ControllerManager, Scheduler, Kubectl string
}

// Finder says where to look.
type Finder struct {
	// Cache holds downloads and builds.
	Cache string
	// Version, if set, is the only Kubernetes release that will do.
	Version string
	// Assets is a directory of Kubernetes programs to try first.
	Assets string
	// EnvtestIndex replaces the URL of setup-envtest's list of releases.
	EnvtestIndex string
	// LookPath finds an installed program.
	LookPath func(name string) (string, error)
	// Notes receives a line for each slow step and each program passed over.
	Notes io.Writer
}

// FromEnvironment returns the Finder that the environment's variables describe.
func FromEnvironment(cache string) Finder {
	return Finder{
		Cache:        cache,
		Version:      strings.TrimPrefix(os.Getenv("KUBE_VERSION"), "v"),
		Assets:       os.Getenv("KUBEBUILDER_ASSETS"),
		EnvtestIndex: os.Getenv("ENVTEST_INDEX"),
		LookPath:     exec.LookPath,
		Notes:        os.Stderr,
	}
}

// Kubernetes returns the programs of the first source that has all that are needed.
func (f Finder) Kubernetes(ctx context.Context, needControllers bool) (Kubernetes, error) {
	sources := []struct {
		name string
		find func() (Kubernetes, error)
	}{
		{"KUBEBUILDER_ASSETS", f.fromAssets},
		{"PATH", func() (Kubernetes, error) { return locate(f.LookPath) }},
		{"micromamba", func() (Kubernetes, error) { return f.fromCondaForge(ctx) }},
		{"setup-envtest", func() (Kubernetes, error) {
			if needControllers {
				return Kubernetes{}, errNoControllers
			}
			return f.fromEnvtest(ctx)
		}},
	}
	var tried strings.Builder
	for _, source := range sources {
		found, err := source.find()
		if err == nil {
			if err = f.check(ctx, found, needControllers); err == nil {
				return found, nil
			}
		}
		if ctx.Err() != nil {
			return Kubernetes{}, ctx.Err()
		}
		if found.APIServer != "" {
			f.notef("passing over %s: %v", found.APIServer, err)
		}
		fmt.Fprintf(&tried, "  %s: %v\n", source.name, err)
	}
	wanted := "kube-apiserver"
	if needControllers {
		wanted += ", kube-controller-manager and kube-scheduler"
	}
	return Kubernetes{}, fmt.Errorf("found no usable Kubernetes:\n%s"+
		"install micromamba, or put %s on the PATH or in the directory that KUBEBUILDER_ASSETS names", &tried, wanted)
}

var errNoControllers = errors.New("has no kube-controller-manager and kube-scheduler")

func (f Finder) check(ctx context.Context, found Kubernetes, needControllers bool) error {
	if needControllers && (found.ControllerManager == "" || found.Scheduler == "") {
		return errNoControllers
	}
	if f.Version == "" {
		return nil
	}
	banner, err := proc.Output(ctx, exec.Command(found.APIServer, "--version"))
	if err != nil {
		return err
	}
	version := strings.TrimPrefix(banner, "Kubernetes v")
	if suffix := strings.IndexAny(version, "-+"); suffix >= 0 {
		version = version[:suffix]
	}
	if version != f.Version {
		return fmt.Errorf("is version %s, but KUBE_VERSION is %s", version, f.Version)
	}
	return nil
}

func (f Finder) fromAssets() (Kubernetes, error) {
	if f.Assets == "" {
		return Kubernetes{}, errors.New("not set")
	}
	found, err := inDirectory(f.Assets)
	if err != nil {
		f.notef("passing over KUBEBUILDER_ASSETS: %v", err)
	}
	return found, err
}

func inDirectory(dir string) (Kubernetes, error) {
	return locate(func(name string) (string, error) { return exec.LookPath(filepath.Join(dir, name)) })
}

func locate(lookPath func(string) (string, error)) (Kubernetes, error) {
	apiServer, err := lookPath("kube-apiserver")
	if err != nil {
		return Kubernetes{}, err
	}
	optional := func(name string) string {
		path, _ := lookPath(name)
		return path
	}
	return Kubernetes{
		APIServer:         apiServer,
		ControllerManager: optional("kube-controller-manager"),
		Scheduler:         optional("kube-scheduler"),
		Kubectl:           optional("kubectl"),
	}, nil
}

func (f Finder) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(f.Notes, "lab: "+format+"\n", args...)
}
