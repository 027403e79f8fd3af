package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

const (
	// maxServersNodes keeps the seeding to a minute or two.
	maxServersNodes  = 500
	otherPodsPerNode = 10
)

// servers measures what a clean run costs kube-apiserver and etcd. It does so twice, the second
// time with pods that no selector matches: a server that lists from etcd must read those too.
func (b *bench) servers(ctx context.Context) error {
	cluster, err := lab.Start(ctx, lab.Options{NoAudit: true})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	own := &bench{cluster: cluster, nodes: min(b.nodes, maxServersNodes), rounds: b.rounds, binary: b.binary}
	for _, step := range []func(context.Context) error{own.buildTools, own.seed, own.restoreBaseline} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	version, err := cluster.Admin.Discovery().ServerVersion()
	if err != nil {
		return err
	}

	heading("What a clean run costs Kubernetes %s: %d nodes, %d selected pods, means of %d", version, own.nodes, own.pods(), own.rounds)
	columns("other pods", "pods read from etcd", "server", "CPU s", "MiB sent", "MiB before the runs", "most MiB after a run")
	if err := own.printServerCosts(ctx, 0); err != nil {
		return err
	}
	log.Printf("seeding %d other pods", own.nodes*otherPodsPerNode)
	if err := own.eachNode(ctx, own.addOtherPods); err != nil {
		return err
	}
	return own.printServerCosts(ctx, own.nodes*otherPodsPerNode)
}

// addOtherPods gives a node pods with the agents' spec, but on the pod network and without labels.
func (b *bench) addOtherPods(ctx context.Context, node int) error {
	for i := range otherPodsPerNode {
		pod := newPod(newDaemonSet(fmt.Sprint("other-", i)), node)
		pod.Labels, pod.OwnerReferences, pod.Spec.HostNetwork = nil, nil, false
		if _, err := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) printServerCosts(ctx context.Context, otherPods int) error {
	shipped, err := shippedVariables()
	if err != nil {
		return err
	}
	runClean := b.cleanRun(shipped["NODEMEND_CHECKS"])
	ids := b.cluster.ProcessIDs()
	meters := []*meter{{name: "kube-apiserver"}, {name: "etcd"}}
	for _, m := range meters {
		m.id = ids[m.name]
		if m.atRest, err = readUsage(m.id); err != nil {
			return err
		}
	}
	// A check may read more in its first run than in the quiet minutes that are measured here.
	if _, err := runClean(ctx, b.cluster.Kubeconfig); err != nil {
		return err
	}

	readBefore, err := b.podsReadFromEtcd(ctx)
	if err != nil {
		return err
	}
	for _, m := range meters {
		if err := m.start(); err != nil {
			return err
		}
	}
	for range b.rounds {
		if _, err := runClean(ctx, b.cluster.Kubeconfig); err != nil {
			return err
		}
		for _, m := range meters {
			if err := m.sample(); err != nil {
				return err
			}
		}
	}
	readAfter, err := b.podsReadFromEtcd(ctx)
	if err != nil {
		return err
	}

	rounds := float64(b.rounds)
	for _, m := range meters {
		row("%d | %.0f | %s | %.2f | %.1f | %d | %d", otherPods, (readAfter-readBefore)/rounds,
			m.name, m.spent.Seconds()/rounds, float64(m.sentBytes)/rounds/(1<<20), m.atRest.residentBytes>>20, m.mostBytes>>20)
	}
	return nil
}

var podsFetched = regexp.MustCompile(`(?m)^apiserver_storage_list_fetched_objects_total\{.*resource="/?pods".*\} (\S+)$`)

// podsReadFromEtcd is the API server's own count, which leaves out what its cache served.
func (b *bench) podsReadFromEtcd(ctx context.Context) (float64, error) {
	metrics, err := b.cluster.Admin.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	if err != nil {
		return 0, err
	}
	// The server fills its cache with a list, so the series exists from the start.
	match := podsFetched.FindSubmatch(metrics)
	if match == nil {
		return 0, fmt.Errorf("the API server has no metric that matches %s", podsFetched)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// meter follows one server's process through several runs.
type meter struct {
	name            string
	id              int
	atRest, atStart usage
	spent           time.Duration
	sentBytes       int64
	// mostBytes is close to the peak, since Go gives memory back slowly.
	mostBytes int64
}

func (m *meter) start() (err error) {
	m.atStart, err = readUsage(m.id)
	return err
}

func (m *meter) sample() error {
	now, err := readUsage(m.id)
	if err != nil {
		return err
	}
	m.spent = now.cpu - m.atStart.cpu
	m.sentBytes = now.writtenBytes - m.atStart.writtenBytes
	m.mostBytes = max(m.mostBytes, now.residentBytes)
	return nil
}

// usage is what a process has spent so far, and the memory that it holds.
type usage struct {
	cpu           time.Duration
	residentBytes int64
	// writtenBytes counts sockets and files alike. In a clean run, nearly all of it is replies.
	writtenBytes int64
}

func readUsage(id int) (usage, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	if err != nil {
		return usage{}, fmt.Errorf("this part needs Linux: %w", err)
	}
	// The fields are numbered as in proc(5). The second is the program's name, which has no space here.
	const userTime, systemTime, residentPages = 14, 15, 24
	const tick = 10 * time.Millisecond
	fields := strings.Fields(string(stat))
	if len(fields) < residentPages {
		return usage{}, fmt.Errorf("the status of process %d is cut short: %q", id, stat)
	}
	var user, system, pages int64
	_, err = fmt.Sscan(fields[userTime-1]+" "+fields[systemTime-1]+" "+fields[residentPages-1], &user, &system, &pages)
	if err != nil {
		return usage{}, err
	}
	written, err := readWrittenBytes(id)
	return usage{
		cpu:           time.Duration(user+system) * tick,
		residentBytes: pages * int64(os.Getpagesize()),
		writtenBytes:  written,
	}, err
}

func readWrittenBytes(id int) (int64, error) {
	counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", id))
	if err != nil {
		return 0, err
	}
	var read, written int64
	_, err = fmt.Sscanf(string(counters), "rchar: %d\nwchar: %d", &read, &written)
	return written, err
}
