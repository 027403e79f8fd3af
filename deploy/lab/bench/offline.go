package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/nodemend/nodemend/report"
)

const (
	maxAskingTime = 10 * time.Second
	maxAskingMiB  = 150
)

// offline measures the two commands that answer an operator's questions: explain, and plan from a file.
func (b *bench) offline(ctx context.Context) error {
	heading("explain and plan --from-file: %d nodes, %d pods, medians of %d", b.nodes, b.pods(), b.rounds)
	columns("command", "wall s", "CPU s", "peak MiB", fmt.Sprintf("under %s and %d MiB", maxAskingTime, maxAskingMiB))
	path := b.path("cluster.json")
	size, err := b.writeDump(ctx, path)
	if err != nil {
		return err
	}
	err = b.printAsking(fmt.Sprintf("plan --from-file, %d MB of JSON", size/1e6), func() (cost, error) { return b.planFromFile(ctx, path) })
	_ = os.Remove(path) // it is large, and goes with the lab's folder in any case
	if err != nil {
		return err
	}
	return b.printAsking("explain", func() (cost, error) { return b.explain(ctx) })
}

func (b *bench) printAsking(name string, run func() (cost, error)) (err error) {
	costs := make([]cost, b.rounds)
	for round := range costs {
		if costs[round], err = run(); err != nil {
			return err
		}
	}
	m := median(costs)
	row("%s | %.2f | %.2f | %.0f | %s", name, m.wall.Seconds(), m.cpu.Seconds(), m.peakMiB(), yesNo(m.wall < maxAskingTime && m.peakMiB() < maxAskingMiB))
	return nil
}

// planFromFile fails unless the plan saw the whole file, and found the pods of its one moved node.
func (b *bench) planFromFile(ctx context.Context, path string) (cost, error) {
	r, err := b.nodemend(ctx, os.DevNull, "plan", "--from-file", path, "--output", "json", "--timeout", "5m")
	if err == nil && r.Counts != (report.Counts{Found: len(agents), Planned: len(agents)}) {
		err = r.wrong("the pods of one node planned")
	}
	return r.cost, err
}

// explain fails unless its table has every DaemonSet.
func (b *bench) explain(ctx context.Context) (cost, error) {
	c, output, err := b.measure(ctx, b.binary, "explain", "--installed=false",
		"--kubeconfig", b.cluster.AdminKubeconfig, "--policy", b.path(policyFile), "--timeout", "5m")
	if err != nil {
		return c, err
	}
	for _, agent := range agents {
		if !bytes.Contains(output, []byte(agent)) {
			return c, fmt.Errorf("want %s among the workloads, but the output ends:\n%s", agent, tail(output))
		}
	}
	return c, nil
}
