package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/netbirdlab"
	"github.com/nodemend/nodemend/report"
)

// optIn measures a check's clean run with one subject, and with many.
type optIn struct {
	check    report.CheckName
	subjects string
	many     int
	// setUp adds the objects from first up to last.
	setUp func(ctx context.Context, c *lab.Cluster, first, last int) error
	flags []string
	// operate, if set, does another controller's part for the new subjects, after a first run.
	operate func(ctx context.Context, c *lab.Cluster, first, last int) error
	// netbird, if set, has its requests counted too.
	netbird *netbirdlab.Server
}

func (o optIn) takeNetbirdRequests() int {
	if o.netbird == nil {
		return 0
	}
	return len(o.netbird.TakeRequests())
}

// optIn uses a cluster of its own, so that the seeded nodes and pods do not hide the check's cost.
func (b *bench) optIn(ctx context.Context, o optIn) (err error) {
	own := &bench{rounds: b.rounds, binary: b.binary}
	if own.cluster, err = lab.Start(ctx, lab.Options{NoAudit: true}); err != nil {
		return err
	}
	defer own.cluster.Stop()
	if err := errors.Join(own.buildTools(ctx), own.cluster.Enable(ctx, o.check)); err != nil {
		return err
	}
	run := func(ctx context.Context, kubeconfig string, flags ...string) (r result, err error) {
		command := slices.Concat([]string{b.binary, "--kubeconfig", kubeconfig, "--checks", string(o.check)}, o.flags, flags)
		if r.cost, r.line, err = own.measure(ctx, command...); err == nil {
			err = json.Unmarshal(r.line, &r.Summary)
		}
		return r, err
	}
	toNetbird := 0
	clean := func(ctx context.Context, kubeconfig string) (cost, error) {
		o.takeNetbirdRequests()
		r, err := run(ctx, kubeconfig)
		toNetbird = o.takeNetbirdRequests()
		if err == nil && r.Status != report.StatusClean {
			err = r.wrong("a clean run")
		}
		return r.cost, err
	}

	heading("A clean run of %s", o.check)
	columns(o.subjects, "wall s", "CPU s", "peak MiB", "requests to Kubernetes", "to NetBird")
	added := 0
	for _, size := range []int{1, o.many} {
		if err := o.setUp(ctx, own.cluster, added, size); err != nil {
			return err
		}
		if o.operate != nil {
			if _, err := run(ctx, own.cluster.Kubeconfig, "--max-fixes=100000", "--timeout=10m"); err != nil {
				return err
			}
			if err := o.operate(ctx, own.cluster, added, size); err != nil {
				return err
			}
		}
		added = size
		if _, err := run(ctx, own.cluster.Kubeconfig, "--until-clean", "--settle=0", "--max-fixes=100000", "--timeout=10m"); err != nil {
			return err
		}
		c := &contender{name: string(o.check), gzip: true, run: clean}
		if err := own.runInterleaved(ctx, []*contender{c}); err != nil {
			return err
		}
		m := median(c.costs)
		row("%d | %.2f | %.2f | %.0f | %d | %d", size, m.wall.Seconds(), m.cpu.Seconds(), m.peakMiB(), c.requests, toNetbird)
	}
	return nil
}

func (b *bench) namespaces(ctx context.Context) error {
	return b.optIn(ctx, optIn{check: report.CheckNamespacePolicy, subjects: "bound Namespaces", many: 1000, flags: []string{"--cluster-cidrs=10.42.0.0/16"},
		setUp: func(ctx context.Context, c *lab.Cluster, first, last int) error {
			manifests := []byte("apiVersion: k3k.io/v1beta1\nkind: VirtualClusterPolicy\nmetadata: {name: gold}\n" +
				"spec: {podSecurityAdmissionLevel: baseline, quota: {hard: {cpu: 8}}}\n")
			for i := first; i < last; i++ {
				manifests = fmt.Appendf(manifests, "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: team-%d, labels: {policy.k3k.io/policy-name: gold}}\n", i)
			}
			return c.Apply(ctx, string(manifests))
		}})
}

// tenants gives each Tenant five nodes of its own. The first is the default one, which lists them all.
func (b *bench) tenants(ctx context.Context) error {
	const nodesEach = 5
	tenant := func(name string, vni, firstNode, lastNode int) string {
		var entries []string
		for i := firstNode; i < lastNode; i++ {
			entries = append(entries, fmt.Sprintf(`{name: w%d, nodeIP: 10.1.%d.%d, vtepIp: 10.244.0.0, vtepMac: "02:00:00:00:00:01"}`, i, i/250, i%250+1))
		}
		return fmt.Sprintf("---\napiVersion: jovik31.dev/v1alpha1\nkind: Tenant\nmetadata: {name: %s}\nspec: {name: %[1]s, vni: %d, prefix: 24, nodes: [%s]}\n",
			name, vni, strings.Join(entries, ", "))
	}
	return b.optIn(ctx, optIn{check: report.CheckTenantNetwork, subjects: "Tenants, with five nodes each", many: 100,
		setUp: func(ctx context.Context, c *lab.Cluster, first, last int) error {
			manifests := tenant("defaulttenant", 1, 0, last*nodesEach)
			for t := max(1, first); t < last; t++ {
				manifests += tenant(fmt.Sprint("t", t), t+1, t*nodesEach, (t+1)*nodesEach)
			}
			for i := first * nodesEach; i < last*nodesEach; i++ {
				node := lab.Node{Name: fmt.Sprint("w", i), Internal: []string{fmt.Sprintf("10.1.%d.%d", i/250, i%250+1)}, PodCIDRs: []string{"10.244.0.0/22"}}
				if err := c.Add(ctx, node); err != nil {
					return err
				}
			}
			return c.Apply(ctx, manifests)
		}})
}
