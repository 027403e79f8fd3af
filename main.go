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
		paceCollector(leastCeiling)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := job.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// leastCeiling is how large the heap may always grow between two collections.
const leastCeiling = 22 << 20

// paceCollector lets the heap grow to a ceiling, which it keeps a little above the most that has been live.
// It runs again after each collection. No fixed percentage keeps a quiet run at 5,000 nodes both
// quick and under 64 MiB, and a memory limit that low would have a busy run collect without pause.
func paceCollector(ceiling uint64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(sample[0].Value.Uint64(), 4<<20) // Go takes no heap to be smaller
	ceiling = max(ceiling, live+live/8)
	debug.SetGCPercent(int(100*ceiling/live) - 100)
	runtime.AddCleanup(new(*byte), paceCollector, ceiling)
}
