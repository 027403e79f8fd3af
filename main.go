// Command nodemend mends stale pod addresses and node metadata in a Kubernetes cluster, then exits.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/nodemend/nodemend/job"
)

func main() {
	// A closed pipe must not kill a run that holds the Lease.
	signal.Ignore(syscall.SIGPIPE)
	// client-go returns its errors as well as logging them, and its lines would break LOG_FORMAT.
	klog.SetLogger(logr.Discard())
	// So would those of net/http, which also quote what a server sent, and so perhaps a secret URL.
	log.SetOutput(io.Discard)
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := job.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// paceCollector sets how far the heap may grow until the next collection, and does so again after each.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

// growthPercent replaces Go's fixed 100, which collects a small heap too often and lets a large
// one double. A small heap may grow to smallHeap, and a large one by 15%.
func growthPercent(live uint64) int {
	const (
		smallHeap = 25 << 20
		// Go takes a heap to be at least this large.
		leastHeap = 4 << 20
	)
	return max(15, int(100*smallHeap/max(live, leastHeap))-100)
}
