// Command nodemend mends stale pod addresses and node metadata in a Kubernetes cluster, then exits.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/nodemend/nodemend/job"
)

// gcPercent is how far the heap may grow between collections. Go's 100 would take a run at 5,000 nodes past 64 MiB.
const gcPercent = 30

func main() {
	// A closed pipe must not kill a run that holds the Lease.
	signal.Ignore(syscall.SIGPIPE)
	// client-go returns its errors as well as logging them, and its lines would break LOG_FORMAT.
	klog.SetLogger(logr.Discard())
	// So would those of net/http, which also quote what a server sent, and so perhaps a secret URL.
	log.SetOutput(io.Discard)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := job.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
