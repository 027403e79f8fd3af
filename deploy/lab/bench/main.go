// Bench measures whole runs of nodemend on the lab's API server, next to other
// ways of doing the same work. A wrong result ends it; a missed target does not.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/nodemend/nodemend/deploy/lab"
)

// A part prints one table.
type part struct {
	name string
	run  func(*bench, context.Context) error
	// seeded is set if it starts on the seeded cluster at its baseline, and not on one of its own.
	// If it leaves something for nodemend to do or to record there, it clears bench.atBaseline.
	seeded bool
}

var parts = []part{
	{name: "clean", run: (*bench).clean, seeded: true},
	{name: "trace", run: (*bench).trace, seeded: true},
	{name: "offline", run: (*bench).offline, seeded: true},
	{name: "drift", run: (*bench).drift, seeded: true},
	{name: "incident", run: (*bench).incident, seeded: true},
	{name: "worst", run: (*bench).worst, seeded: true},
	{name: "namespaces", run: (*bench).namespaces},
	{name: "tenants", run: (*bench).tenants},
	{name: "routes", run: (*bench).routes},
	{name: "heal", run: (*bench).heal},
	{name: "servers", run: (*bench).servers},
}

type bench struct {
	cluster       *lab.Cluster
	nodes, rounds int
	binary        string
	// revision is the value of the label that the policy enforces.
	revision               int
	atBaseline, renumbered bool
}

func main() {
	log.SetFlags(log.Ltime)
	b := &bench{}
	flag.IntVar(&b.nodes, "nodes", 500, "nodes to seed, each with two pods")
	flag.IntVar(&b.rounds, "rounds", 5, "clean runs of each contender")
	flag.StringVar(&b.binary, "binary", "bin/nodemend", "the nodemend to measure")
	names := flag.String("parts", "heal,servers,namespaces,tenants,routes,clean,trace,offline,drift,worst,incident", "the parts to run")
	stay := flag.Bool("stay", false, "then repeat for each line of standard input, which may name other parts")
	flag.Parse()
	if err := b.run(*names, *stay); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(names string, stay bool) error {
	if b.nodes < 1 || b.nodes > maxNodes || b.rounds < 1 {
		return fmt.Errorf("-nodes must be from 1 to %d, and -rounds at least 1", maxNodes)
	}
	chosen, err := choose(names)
	if _, missing := os.Stat(b.binary); err != nil || missing != nil {
		return errors.Join(err, missing)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if !stay && !slices.ContainsFunc(chosen, func(p part) bool { return p.seeded }) {
		return b.runParts(ctx, names)
	}
	if b.cluster, err = lab.Start(ctx, lab.Options{NoAudit: true}); err != nil {
		return err
	}
	defer b.cluster.Stop()
	if err := b.buildTools(ctx); err != nil {
		return err
	}
	if err := b.seed(ctx); err != nil {
		return fmt.Errorf("seed: %w", err)
	}
	if err := b.runParts(ctx, names); err != nil || !stay {
		return err
	}
	b.stay(ctx, names)
	return nil
}

func choose(names string) (chosen []part, err error) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no part called %q", name)
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}

func (b *bench) runParts(ctx context.Context, names string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	for _, p := range chosen {
		if p.seeded {
			if err := b.restoreBaseline(ctx); err != nil {
				return fmt.Errorf("before %s: %w", p.name, err)
			}
		}
		if err := p.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// stay outlives a failed part, since seeding again takes minutes.
func (b *bench) stay(ctx context.Context, names string) {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- strings.TrimSpace(input.Text())
		}
	}()
	fmt.Printf("\nkubeconfig: %s\nwithout gzip: %s\nadministrator: %s\npolicy: %s\n",
		b.cluster.Kubeconfig, b.path(plainKubeconfig), b.cluster.AdminKubeconfig, b.path(policyFile))
	for {
		log.Print("waiting for a line")
		select {
		case <-ctx.Done():
			return
		case line, open := <-lines:
			if !open {
				return
			}
			if err := b.runParts(ctx, cmp.Or(line, names)); err != nil {
				log.Print("FAILED: ", err)
				b.atBaseline = false
			}
		}
	}
}
