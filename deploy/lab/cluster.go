package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/deploy/lab/internal/binaries"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
)

const (
	// Namespace holds nodemend's service account and its Lease.
	Namespace = "nodemend"
	// Account is the user name of nodemend's service account.
	Account = "system:serviceaccount:" + Namespace + ":" + serviceAccount

	serviceAccount = "nodemend"
	adminName      = "admin"
	toolsModule    = "deploy/lab/tools"
	// waitTimeout bounds every wait. It is generous because it is only spent on a failure.
	waitTimeout = 2 * time.Minute
)

// Options choose what [Start] runs.
type Options struct {
	// Controllers adds the real kube-controller-manager and kube-scheduler.
	Controllers bool
	// NoAudit turns the audit log off, for measurements.
	NoAudit bool
	// Lean trades memory and throughput under load for less CPU and shorter waits, for small
	// tests. The API server runs without its watch cache and without priority and fairness.
	Lean bool
	// RealNodes prepares for real kubelets, and needs Controllers. The API server listens on
	// every address, so the caller must have a network namespace of its own. nodemend's
	// account is left to the caller's install, so AccountConfig and Kubeconfig stay empty.
	RealNodes bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Admin may do anything, with no client-side rate limit. It writes as kubectl-edit, and its requests are not audited.
	Admin kubernetes.Interface
	// AdminConfig is the configuration of Admin. Its Host is the server's URL.
	AdminConfig *rest.Config
	// AdminKubeconfig is the path of the administrator's kubeconfig.
	AdminKubeconfig string
	// AccountConfig connects as nodemend's service account.
	AccountConfig *rest.Config
	// Kubeconfig is the path of the kubeconfig of nodemend's service account.
	Kubeconfig string
	// NodeKubeconfig is the path of the kubeconfig for real kubelets, with Options.RealNodes.
	NodeKubeconfig string
	// Kubectl is the path of the kubectl that came with the server, or empty.
	Kubectl string
	// Dir holds the cluster's files and the servers' logs until Stop.
	Dir string

	options Options
	root    string
	dynamic dynamic.Interface
	servers []server
	// release removes Dir, or gives a borrowed cluster back.
	release  func()
	stopOnce sync.Once
	// isReset is set if the latest Reset succeeded.
	isReset bool

	mu      sync.Mutex
	changes []undo
	// keptCRDs are the resources that Enable has installed, by file.
	keptCRDs map[string][]schema.GroupVersionResource
}

// undo takes back something that a test did to the cluster.
type undo func(context.Context) error

// Programs are the paths of what a cluster runs.
type Programs struct {
	binaries.Kubernetes
	Etcd string
}

// FindPrograms downloads or builds what is missing. After it, [Start] needs no network.
func FindPrograms(ctx context.Context, options Options) (Programs, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return Programs{}, err
	}
	finder := binaries.FromEnvironment(filepath.Join(root, ".cache"))
	kubernetes, err := finder.Kubernetes(ctx, options.Controllers)
	if err != nil {
		return Programs{}, err
	}
	etcd, err := finder.Etcd(ctx, filepath.Join(root, toolsModule))
	return Programs{Kubernetes: kubernetes, Etcd: etcd}, err
}

// Start runs a control plane with nodemend's namespace, account and roles in it.
// ctx bounds the start only; the cluster runs until Stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return nil, err
	}
	programs, err := FindPrograms(ctx, options)
	if err != nil {
		return nil, err
	}
	const attempts = 3 // Another process can take a free port before our server binds it.
	for attempt := 1; ; attempt++ {
		c := &Cluster{options: options, root: root, Kubectl: programs.Kubectl}
		if c.Dir, c.release, err = proc.TempDir("nodemend-lab-"); err != nil {
			return nil, err
		}
		if err = c.boot(ctx, programs); err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == attempts {
			return nil, fmt.Errorf("start the lab: %w", err)
		}
	}
}

func (c *Cluster) boot(ctx context.Context, programs Programs) error {
	if err := c.startAPIServer(ctx, programs.Etcd, programs.APIServer); err != nil {
		return err
	}
	if !c.options.RealNodes {
		if err := c.installAccount(ctx); err != nil {
			return err
		}
	}
	if c.options.Controllers {
		return c.startControllers(ctx, programs.Kubernetes)
	}
	return nil
}

// Stop ends the servers and removes Dir. It may be called more than once.
func (c *Cluster) Stop() {
	c.stopOnce.Do(func() {
		// With a cancelled context this ends kubelets and proxies and sends no request.
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_ = c.undoChanges(ctx)
		for _, s := range slices.Backward(c.servers) {
			s.process.Kill()
		}
		c.release()
	})
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) onReset(u undo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, u)
}

func (c *Cluster) undoChanges(ctx context.Context) error {
	c.mu.Lock()
	changes := c.changes
	c.changes = nil
	c.mu.Unlock()
	var errs []error
	for _, u := range slices.Backward(changes) {
		errs = append(errs, u(ctx))
	}
	return errors.Join(errs...)
}

// WaitFor polls until done reports true or fails. It gives up after two minutes,
// with an error that names what it waited for.
func WaitFor(ctx context.Context, what string, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	// Most waits end within a few milliseconds.
	backoff := wait.Backoff{Duration: time.Millisecond, Factor: 2, Steps: math.MaxInt, Cap: 40 * time.Millisecond}
	err := backoff.DelayFunc().Until(ctx, true, true, done)
	if err != nil {
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return nil
}

// RepositoryRoot returns the top folder of the checkout that holds the working directory.
func RepositoryRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, toolsModule)); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the lab must be started from inside the nodemend repository")
}
