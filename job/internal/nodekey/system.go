package nodekey

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

// systemDomains hold other systems' keys, and so do their subdomains.
var systemDomains = sets.New(
	// Kubernetes
	"kubernetes.io", "k8s.io",
	// clouds
	"eks.amazonaws.com", "alpha.eksctl.io", "k8s.aws", "cloud.google.com", "gke.io", "container.googleapis.com",
	"kubernetes.azure.com", "doks.digitalocean.com", "hetzner.cloud",
	// distributions
	"k3s.io", "rke2.io", "cattle.io", "talos.dev", "openshift.io",
	// provisioners
	"cluster.x-k8s.io", "karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com",
	// networks
	"projectcalico.org", "cilium.io", "flannel.alpha.coreos.com", "k8s.ovn.org",
	// hardware and agents
	"nvidia.com", "kubevirt.io", "kured.dev",
)

// systemNames are other systems' keys that no domain describes.
var systemNames = glob.List{
	// AKS
	"agentpool", "storageprofile", "storagetier",
	// storage drivers
	"topology.*.csi.*", "csi.*",
	// networks
	"jovik31.dev.tenantcni.*",
	// KubeVirt and kured
	"cpumanager", "weave.works/kured-*",
}

// systemTaints mark a moment in a node's life, which must not be brought back.
var systemTaints = glob.List{
	// starting up
	"*/agent-not-ready", "cni.istio.io/not-ready", PendingName,
	// on the way out
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "aws-node-termination-handler/*",
}

// People assign roles, except the ones that an installer does.
const rolePrefix = "node-role.kubernetes.io/"

var installerRoles = []string{"control-plane", "master", "etcd"}

// placementNames are a cloud provider's where there is one, and people's elsewhere.
var placementNames = []string{"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}

// reservedDomain holds the keys that steer nodemend itself.
const reservedDomain = "nodemend.io"

// Reserved reports whether the key is in the nodemend.io domain.
func (k Key) Reserved() bool { return k.inDomain(reservedDomain) }

// System reports whether the key belongs to Kubernetes or another known system
// rather than to people. onCloud says whether the node has a cloud provider. It
// does not allocate.
func (k Key) System(onCloud bool) bool {
	if role, isRole := strings.CutPrefix(k.Name, rolePrefix); isRole {
		return slices.Contains(installerRoles, role)
	}
	switch {
	case k.inDomain(restrictedDomain):
		return false
	case slices.Contains(placementNames, k.Name):
		return onCloud
	default:
		return k.inSystemDomain() || systemNames.Match(k.Name) || k.Field == report.FieldTaint && systemTaints.Match(k.Name)
	}
}

func (k Key) inSystemDomain() bool {
	domain, _, more := strings.Cut(k.Name, "/")
	for more {
		if systemDomains.Has(domain) {
			return true
		}
		_, domain, more = strings.Cut(domain, ".")
	}
	return false
}
