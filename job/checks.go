package job

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodeaddr"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/optin/netbird"
	"github.com/nodemend/nodemend/job/internal/checks/optin/nspolicy"
	"github.com/nodemend/nodemend/job/internal/checks/optin/tenantnet"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/config"
)

// defineChecks gives each check the settings that it uses. Their order means nothing.
func defineChecks(s config.Settings) []check.Definition {
	return []check.Definition{
		podip.Define(podip.Options{
			PodSelector: s.PodSelector, PodAction: s.PodAction, PodGate: s.PodGate,
			MaxUnavailable: s.MaxUnavailable, BatchSize: s.BatchSize,
		}),
		nodemeta.Define(nodemeta.Options{Brake: s.Brake, BrakePods: s.BrakePods, Approve: s.Approve}),
		nodeaddr.Define(nodeaddr.Options{PodSelector: s.PodSelector}),
		nspolicy.Define(nspolicy.Options{ClusterCidrs: s.ClusterCidrs, K3kSelector: s.K3kSelector}),
		tenantnet.Define(tenantnet.Options{TenantGrace: s.TenantGrace}),
		netbird.Define(netbird.Options{URL: s.NetbirdURL, Token: s.NetbirdToken, Roots: s.CAFile, Adopt: s.NetbirdAdopt}),
	}
}
