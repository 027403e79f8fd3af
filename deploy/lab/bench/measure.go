package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

// cost is what one process took.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
}

func (c cost) peakMiB() float64 { return float64(c.peakBytes) / (1 << 20) }

func (b *bench) path(name string) string { return filepath.Join(b.cluster.Dir, name) }

func (b *bench) buildTools(ctx context.Context) error {
	const here = "github.com/nodemend/nodemend/deploy/lab/bench/"
	output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", b.cluster.Dir, here+"launch", here+"contender").CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// measure runs a command to its end, and returns its cost and standard output.
func (b *bench) measure(ctx context.Context, command ...string) (c cost, output []byte, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, b.path("launch"), append([]string{b.path("cost")}, command...)...)
	cmd.Env, cmd.Stderr = lab.Environ(), &stderr
	// A group of its own lets an interrupt end the launcher's children too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if output, err = cmd.Output(); err != nil {
		return c, nil, fmt.Errorf("%s: %w\n%s\n%s", command[0], err, tail(stderr.Bytes()), tail(output))
	}
	figures, err := os.ReadFile(b.path("cost"))
	if err == nil {
		_, err = fmt.Sscan(string(figures), &c.wall, &c.cpu, &c.peakBytes)
	}
	return c, output, err
}

func tail(text []byte) []byte { return text[max(0, len(text)-1500):] }

// result is one run of nodemend.
type result struct {
	cost
	report.Summary
	line []byte
}

// nodemend runs the binary, and fails unless it saw the whole cluster.
func (b *bench) nodemend(ctx context.Context, kubeconfig string, flags ...string) (r result, err error) {
	command := append([]string{b.binary, "--kubeconfig", kubeconfig, "--policy", b.path(policyFile)}, flags...)
	if r.cost, r.line, err = b.measure(ctx, command...); err != nil {
		return r, err
	}
	if err := json.Unmarshal(r.line, &r.Summary); err != nil {
		return r, fmt.Errorf("the summary: %w", err)
	}
	if want := (report.Scanned{Nodes: b.nodes, Pods: b.pods()}); r.Scanned != want {
		return r, r.wrong(fmt.Sprintf("%+v scanned", want))
	}
	return r, nil
}

func (r result) wrong(want string) error {
	return fmt.Errorf("want %s, but the run was %s with %+v and %+v; its summary ends:\n%s", want, r.Status, r.Scanned, r.Counts, tail(r.line))
}

func median(costs []cost) cost {
	return cost{
		wall:      middle(costs, func(c cost) time.Duration { return c.wall }),
		cpu:       middle(costs, func(c cost) time.Duration { return c.cpu }),
		peakBytes: middle(costs, func(c cost) int64 { return c.peakBytes }),
	}
}

func middle[T ~int64](costs []cost, figure func(cost) T) T {
	var values []T
	for _, c := range costs {
		values = append(values, figure(c))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
