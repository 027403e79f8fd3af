package ledger

import "github.com/nodemend/nodemend/job/internal/cluster"

// Needs lists the permissions that the Lease, the ledger and the pause use.
func Needs(namespace string) cluster.Permissions {
	lease, pause := cluster.Leases.Named(namespace, leaseName), cluster.ConfigMaps.Named(namespace, pauseName)
	needs := lease.Allow(cluster.VerbGet).And(pause.Allow(cluster.VerbGet), cluster.ConfigMaps.In(namespace).Allow(cluster.VerbList)).
		ToFix(lease.Allow(cluster.VerbUpdate), pause.Allow(cluster.VerbUpdate),
			cluster.Leases.In(namespace).Allow(cluster.VerbCreate), cluster.ConfigMaps.In(namespace).Allow(cluster.VerbCreate))
	for i := range shardCount {
		needs = needs.ToFix(cluster.ConfigMaps.Named(namespace, shardName(i)).Allow(cluster.VerbGet, cluster.VerbUpdate))
	}
	return needs
}
