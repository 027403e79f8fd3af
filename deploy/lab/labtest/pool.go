package labtest

import (
	"context"
	"flag"
	"os"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
)

// pool holds the clusters of this test process. Nodes belong to a whole cluster, so tests
// that run at the same time cannot share one. The pool grows to go test's -parallel.
var pool struct {
	sync.Mutex
	idle []*lab.Cluster
	all  []*lab.Cluster
}

// Run runs a package's tests, stops the clusters that they borrowed, and returns their exit code.
func Run(m *testing.M) int {
	clearSettings()
	// A cluster costs seconds of CPU to start and about 400 MB to keep, so the default is not
	// one for each core. m.Run parses the command line later, so a -parallel there still wins.
	err := flag.Set("test.parallel", "2")
	if err != nil {
		panic(err)
	}
	code := m.Run()
	for _, cluster := range pool.all {
		cluster.Stop()
	}
	return code
}

// Borrow returns an empty cluster that the test has to itself until it ends.
// The package's TestMain must call [Run].
func Borrow(t testing.TB) *lab.Cluster {
	t.Helper()
	cluster := takeIdle()
	if cluster == nil {
		cluster = startCluster(t)
	}
	t.Cleanup(func() {
		// The test's own context has ended by now.
		err := cluster.Reset(context.Background())
		if err != nil {
			t.Error(err)
			return
		}
		pool.Lock()
		defer pool.Unlock()
		pool.idle = append(pool.idle, cluster)
	})
	return cluster
}

func takeIdle() *lab.Cluster {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) == 0 {
		return nil
	}
	cluster := pool.idle[0]
	pool.idle = pool.idle[1:]
	return cluster
}

func startCluster(t testing.TB) *lab.Cluster {
	t.Helper()
	var cluster *lab.Cluster
	var err error
	if lender := os.Getenv(lab.LenderVariable); lender != "" {
		cluster, err = lab.Borrow(lender)
	} else {
		cluster, err = lab.Start(t.Context(), lab.Options{Lean: true})
	}
	if err != nil {
		t.Fatal("the lab did not start:", err)
	}
	pool.Lock()
	defer pool.Unlock()
	pool.all = append(pool.all, cluster)
	return cluster
}
