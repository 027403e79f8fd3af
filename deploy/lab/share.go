package lab

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A control plane costs seconds of CPU to start, and go test runs each package as a process of its own.
// So one process keeps the clusters, and lends each for the length of a connection to its socket.
// A borrower that ends without giving a cluster back may have left anything in it, so that cluster is stopped.

// LenderVariable holds the path of the lender's socket.
const LenderVariable = "LAB_LENDER"

// loan is what travels with a cluster, in both directions.
type loan struct {
	Dir, Kubectl string
	KeptCRDs     map[string][]schema.GroupVersionResource
	// Failure says why no cluster could be started.
	Failure string
}

// Lend serves lean clusters until ctx ends, and then stops them.
func Lend(ctx context.Context, listener net.Listener) {
	const mostIdle = 16
	idle := make(chan *Cluster, mostIdle)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var loans sync.WaitGroup
	for {
		borrower, err := listener.Accept()
		if err != nil {
			break
		}
		loans.Go(func() { lendOne(ctx, borrower, idle) })
	}
	loans.Wait()
	close(idle)
	for c := range idle {
		c.Stop()
	}
}

func lendOne(ctx context.Context, borrower net.Conn, idle chan *Cluster) {
	defer func() { _ = borrower.Close() }()
	defer context.AfterFunc(ctx, func() { _ = borrower.Close() })()
	var c *Cluster
	var err error
	select {
	case c = <-idle:
	default:
		c, err = Start(ctx, Options{Lean: true})
	}
	if err != nil {
		_ = json.NewEncoder(borrower).Encode(loan{Failure: err.Error()})
		return
	}

	var returned loan
	_ = json.NewEncoder(borrower).Encode(c.loan()) // a failure shows in the read
	if json.NewDecoder(borrower).Decode(&returned) != nil {
		c.Stop()
		return
	}
	c.keptCRDs = returned.KeptCRDs
	select {
	case idle <- c:
	default:
		c.Stop()
	}
}

func (c *Cluster) loan() loan { return loan{Dir: c.Dir, Kubectl: c.Kubectl, KeptCRDs: c.keptCRDs} }

// Borrow gets a lean cluster from the lender at that socket. Stop gives it back if it has been reset.
func Borrow(socket string) (*Cluster, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return nil, err
	}
	lender, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	var lent loan
	if err := json.NewDecoder(lender).Decode(&lent); err != nil {
		return nil, err
	}
	if lent.Failure != "" {
		return nil, errors.New(lent.Failure)
	}

	c := &Cluster{options: Options{Lean: true}, root: root, Dir: lent.Dir, Kubectl: lent.Kubectl, keptCRDs: lent.KeptCRDs}
	c.release = func() {
		if c.isReset {
			_ = json.NewEncoder(lender).Encode(c.loan())
		}
		_ = lender.Close()
	}
	c.AdminKubeconfig, c.Kubeconfig = c.kubeconfigPath(adminName), c.kubeconfigPath(serviceAccount)
	if c.AdminConfig, err = readKubeconfig(c.AdminKubeconfig); err != nil {
		return nil, err
	}
	if c.AccountConfig, err = readKubeconfig(c.Kubeconfig); err != nil {
		return nil, err
	}
	return c, c.connectAdmin()
}

func readKubeconfig(path string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, nil
}

func (c *Cluster) kubeconfigPath(name string) string { return c.path(name + ".kubeconfig") }
